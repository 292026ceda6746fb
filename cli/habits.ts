// What someone who is used to kubectl or Helm may type: taken if Keelson does the same, and
// otherwise answered with what to use.
import { getOwn } from "../lib/core/json.ts";

export const ALIASES: Record<string, string> = {
  "rollout status": "wait",
  "rollout restart": "restart",
  "rollout undo": "rollback",
};

/** Switches of kubectl that ask for what the command does anyway. Turned off, they are refused. */
const ALWAYS_ON: Record<string, readonly string[]> = {
  apply: ["--overwrite"],
  logs: ["--all-pods"],
  wait: ["-w", "--watch"],
};

const APPLY = "write a manifest, and use keelson apply -f FILE";
const JSONPATH = "use get -o jsonpath='{range .items[*]}{.metadata.name}{\"\\n\"}{end}'";
const CREDENTIALS = "put it in a kubeconfig, or call connect({ server, token, ca }) in a script";
const NO_TERMINAL = "there is no interactive terminal; use keelson exec POD -- COMMAND, or kubectl";
const KUBECTL_ONLY = "leave it out; it tunes how kubectl itself works";
const KUSTOMIZE = "use kubectl kustomize DIR | keelson apply -f -";
const SCHEMAS = "keelson schema types prints every kind with its fields; or use kubectl";
const REQUEST = "call cluster.request(path) in a script";
const JOB = "put it in a Job's manifest, and use keelson run -f FILE";
const LABELS =
  `use get -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.labels}{"\\n"}{end}'`;
const RELEASE = "use keelson release NAME --chart CHART";
const UPDATE = "use keelson patch, or call update in a script";

/** By a command's first two words, or else its first. */
export const COMMAND_ADVICE: Record<string, string> = {
  "api-resources": SCHEMAS,
  "api-versions": SCHEMAS,
  "apply edit-last-applied": "edit the manifest, and apply it",
  "apply set-last-applied": "use keelson apply -f FILE",
  "apply view-last-applied": "use keelson get KIND/NAME -o yaml, and see its annotations",
  "attach": "use keelson logs -f, or keelson exec",
  "auth": "use keelson auth can-i; for roles, use keelson apply -f FILE",
  "auth whoami": "use kubectl; keelson auth can-i says what the account may do",
  "autoscale": `for a HorizontalPodAutoscaler, ${APPLY}`,
  "certificate": "use kubectl, or keelson patch with --subresource approval",
  "cluster-info": "use keelson get nodes -o wide",
  "config": "use kubectl to see or edit a kubeconfig; Keelson takes --context and -n",
  "create": "use keelson apply -f FILE, which creates what is missing",
  "create cm": "use keelson build configmap NAME | keelson apply -f -",
  "create configmap": "use keelson build configmap NAME | keelson apply -f -",
  "create cronjob": `to run a script, use keelson build cronjob; otherwise ${APPLY}`,
  "create deploy": APPLY,
  "create deployment": APPLY,
  "create job": "use keelson run cronjob/NAME, or keelson run -f FILE",
  "create namespace": "add --create-namespace to keelson apply",
  "create ns": "add --create-namespace to keelson apply",
  "create secret": "use keelson build secret NAME | keelson apply -f -, with --type unless generic",
  "create token": `use kubectl, or ${REQUEST}`,
  "debug": NO_TERMINAL,
  "describe": "use keelson get KIND/NAME -o yaml, and keelson get events for what happened to it",
  "edit": "use keelson patch; or get --export to a file, edit that, and apply it",
  "events": "use keelson get events",
  "explain": SCHEMAS,
  "expose": `for a Service, ${APPLY}`,
  "install": RELEASE,
  "kustomize": KUSTOMIZE,
  "list": "use keelson get KIND for objects, or keelson history for releases",
  "options": "keelson COMMAND --help lists the flags",
  "plugin": "there are no plugins; write a script that imports the library",
  "proxy": `use keelson port-forward, or ${REQUEST}`,
  "replace": "use keelson apply --strategy replace; for --force, keelson apply --recreate",
  "rollout": "use rollout status, rollout restart or rollout undo",
  "rollout history": "use keelson get replicasets -o wide, or keelson rollback --dry-run",
  "rollout pause": `use keelson patch deploy/NAME -p '{"spec":{"paused":true}}'`,
  "rollout resume": `use keelson patch deploy/NAME -p '{"spec":{"paused":false}}'`,
  "set": `there is only set image; for the rest, ${UPDATE}`,
  "top": "use keelson get podmetrics -o yaml, or get nodemetrics, where metrics-server runs",
  "uninstall": "use keelson delete --set NAME",
  "upgrade": RELEASE,
};

/** By a flag, or a flag and its value if any; after a command's name, for that command alone. */
export const FLAG_ADVICE: Record<string, string> = spread({
  "-k, --kustomize": KUSTOMIZE,
  "-s, --server, --token, --certificate-authority, --insecure-skip-tls-verify": CREDENTIALS,
  "--client-certificate, --client-key, --tls-server-name, --username, --password": CREDENTIALS,
  "--cluster, --user": "choose the cluster and the user with --context",
  "--as-uid": "call connect({ as: { user, uid } }) in a script",
  "--cache-dir, --disable-compression, --kuberc, --match-server-version": KUBECTL_ONLY,
  "--log-flush-frequency, --profile, --profile-output, --vmodule": KUBECTL_ONLY,
  "--allow-missing-template-keys, --openapi-patch, --save-config": KUBECTL_ONLY,
  "--warnings-as-errors": "warnings go to stderr, and into the report that -o json prints",
  "--request-timeout": "--timeout bounds the whole run",
  "-v, --v": "there is no log of requests; a script sees retries through onEvent",
  "--dry-run=client, --dry-run=true, --local":
    "--dry-run asks the server; with no cluster, use keelson validate or keelson build",
  "--dry-run=false": "use --dry-run=none, or leave it out",
  "--raw, get --subresource": REQUEST,
  "--record": "use keelson annotate KIND/NAME kubernetes.io/change-cause=TEXT",
  "--field-manager": "only apply, diff and patch take it; leave it out here",
  "--show-managed-fields": "use keelson get KIND/NAME -o jsonpath='{.metadata.managedFields}'",
  "--grace-period=-1": "leave it out for the pod's own grace period",
  "--chunk-size": "leave it out; lists are always read in pages",
  "--resource-version": "call update in a script, which starts over on a conflict",
  "--show-labels, -L, --label-columns, label --list": LABELS,
  "--template": JSONPATH,
  "--output=custom-columns, --output=custom-columns-file, --output=jsonpath-file": JSONPATH,
  "--output=go-template, --output=go-template-file, --output=template": JSONPATH,
  "--output=jsonpath-as-json": "use -o json, or -o jsonpath, which prints a list or map as JSON",
  "get --output=jsonpath": "give the template too, as in -o jsonpath=TEMPLATE",
  "--output=jsonpath, --output=wide": "only keelson get prints that; use -o json here",
  "annotate --list": "use keelson get KIND/NAME -o jsonpath='{.metadata.annotations}'",
  "apply --all, diff --all, --prune=, --prune-allowlist, --prune-whitelist, --applyset":
    "use --prune SET, which deletes only what an earlier run of that set applied",
  "apply --overwrite": "apply always overwrites; --server-side stops at another manager's fields",
  "apply --subresource": "use keelson patch with that flag",
  "apply --cascade, apply --grace-period": "use keelson delete with that flag, and then apply",
  "auth can-i --list, auth can-i --no-headers": "ask about one verb and kind, or use kubectl",
  "cp --no-preserve": "leave it out; owners are never copied",
  "cp --retries": "a copy that fails says so; run it again",
  "delete --cascade=false": "use --cascade orphan",
  "delete --cascade=true": "leave it out; what an object owns is deleted with it",
  "delete --now": "use --grace-period 1",
  "delete -i, delete --interactive": "look first with --dry-run",
  "drain --delete-local-data": "use --delete-emptydir-data",
  "exec -t, exec --tty": NO_TERMINAL,
  "exec -f, exec --filename, patch -f, patch --filename, patch -R, patch --recursive":
    "name the object, as in deploy/web",
  "exec -q, exec --quiet": "leave it out; stdout holds only what the command prints",
  "get --all": "leave it out; -A lists every namespace, and keelson get all the usual kinds",
  "get --server-print": "-o wide has the server's columns",
  "get --sort-by": "pipe the table to sort; get events is already in order of time",
  "get --show-kind": "leave it out; every name has its kind",
  "get --watch-only, get --output-watch-events": "use -w, or call watch in a script",
  "logs --all-pods": "every pod of a workload is read; name a pod to read only that one",
  "logs --insecure-skip-tls-verify-backend": "use kubectl",
  "logs --ignore-errors, logs --max-log-requests": "leave it out, or call followLogs in a script",
  "logs --limit-bytes": "use --tail LINES",
  "--pod-running-timeout": "use keelson wait first",
  "port-forward --address": "it listens only on 127.0.0.1",
  "release --set, release --set-string, release --set-file, release --version, release --repo":
    "Helm's arguments go last, after --",
  "run --image, run --image-pull-policy, run --restart, run --command, run --env": JOB,
  "run -l, run --labels, run --annotations, run --port, run --privileged": JOB,
  "run --overrides, run --override-type, run --expose, run -R, run --recursive": JOB,
  "run -i, run --stdin, run -t, run --tty, run --attach, run --leave-stdin-open": NO_TERMINAL,
  "run --rm, run --cascade, run --force, run --grace-period": "use keelson delete afterwards",
  "taint --validate": "leave it out; taints are always checked",
  "version --client, version --short, version -o, version --output":
    "leave it out for Keelson's version; keelson get nodes -o wide shows the nodes'",
  "wait -w, wait --watch": "use --timeout 0 to look once",
  "wait --revision": "leave it out; the latest revision is waited for",
});

function spread(table: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(table).flatMap(([keys, advice]) => keys.split(", ").map((key) => [key, advice])),
  );
}

export function isAlwaysOn(command: string, typed: string): boolean {
  return getOwn(ALWAYS_ON, command)?.includes(typed) ?? false;
}

export function adviceOnCommand(first: string, second: string): string | undefined {
  return getOwn(COMMAND_ADVICE, `${first} ${second}`) ?? getOwn(COMMAND_ADVICE, first);
}

export function adviceOnFlag(command: string, typed: string): string | undefined {
  return getOwn(FLAG_ADVICE, `${command} ${typed}`) ?? getOwn(FLAG_ADVICE, typed);
}
