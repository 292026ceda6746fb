// What someone who is used to kubectl may type: taken if Keelson does the same, and otherwise
// answered with what to use.
import { getOwn } from "../lib/core/json.ts";

export const ALIASES: Record<string, string> = {
  "rollout status": "wait",
  "rollout restart": "restart",
  "rollout undo": "rollback",
};

const APPLY = "write a manifest, and use keelson apply -f FILE";
const JSONPATH = "use get -o jsonpath='{range .items[*]}{.metadata.name}{\"\\n\"}{end}'";
const CONTEXT = "give --context or -n with each command; Keelson does not edit a kubeconfig";
const CREDENTIALS = "put it in a kubeconfig, or call connect({ server, token, ca }) in a script";
const NO_TERMINAL = "there is no interactive terminal; use keelson exec POD -- COMMAND, or kubectl";
const KUSTOMIZE = "use kubectl kustomize DIR | keelson apply -f -";
const SCHEMAS = "keelson schema types prints every kind with its fields; or use kubectl";
const REQUEST = "call cluster.request(path) in a script";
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
  "config": CONTEXT,
  "create": "use keelson apply -f FILE, which creates what is missing",
  "create cm": "use keelson build configmap NAME | keelson apply -f -",
  "create configmap": "use keelson build configmap NAME | keelson apply -f -",
  "create cronjob": `to run a script, use keelson build cronjob; otherwise ${APPLY}`,
  "create job": "use keelson run cronjob/NAME, or keelson run -f FILE",
  "create namespace": "add --create-namespace to keelson apply",
  "create ns": "add --create-namespace to keelson apply",
  "create secret": "use keelson build secret NAME | keelson apply -f -",
  "create token": `use kubectl, or ${REQUEST}`,
  "debug": NO_TERMINAL,
  "describe": "use keelson get KIND/NAME -o yaml, and keelson get events for what happened to it",
  "edit": "use keelson patch; or get --export to a file, edit that, and apply it",
  "events": "use keelson get events",
  "explain": SCHEMAS,
  "expose": `for a Service, ${APPLY}`,
  "kustomize": KUSTOMIZE,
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
};

/** By a flag, or a flag and its value; with a command's name in front, for that command alone. */
export const FLAG_ADVICE: Record<string, string> = spread({
  "-k, --kustomize": KUSTOMIZE,
  "-s, --server, --token, --certificate-authority, --insecure-skip-tls-verify": CREDENTIALS,
  "--client-certificate, --client-key, --tls-server-name, --username, --password": CREDENTIALS,
  "--cluster, --user": "choose the cluster and the user with --context",
  "--request-timeout": "--timeout bounds the whole run",
  "-v, --v": "there is no log of requests; a script sees retries through onEvent",
  "--dry-run=client, --dry-run=true, --local":
    "--dry-run asks the server; with no cluster, use keelson validate or keelson build",
  "--dry-run=false": "use --dry-run=none, or leave it out",
  "--raw, get --subresource": REQUEST,
  "--record": "use keelson annotate KIND/NAME kubernetes.io/change-cause=TEXT",
  "--save-config, apply --overwrite, --openapi-patch": "leave it out; apply always does that",
  "--chunk-size": "leave it out; lists are always read in pages",
  "--resource-version": "call update in a script, which starts over on a conflict",
  "--show-labels, -L, --label-columns":
    `use -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.labels}{"\\n"}{end}'`,
  "--template": JSONPATH,
  "--output=custom-columns, --output=custom-columns-file, --output=jsonpath-file": JSONPATH,
  "--output=go-template, --output=go-template-file, --output=template": JSONPATH,
  "--output=jsonpath-as-json": "use -o json, or -o jsonpath, which prints a list or map as JSON",
  "get --output=jsonpath": "give the template too, as in -o jsonpath=TEMPLATE",
  "--output=jsonpath, --output=wide": "only keelson get prints that; use -o json here",
  "apply --all, apply --prune-allowlist, apply --applyset":
    "use --prune SET, which deletes only what an earlier run of that set applied",
  "apply --cascade, apply --grace-period": "use keelson delete with that flag, and then apply",
  "cp --no-preserve": "leave it out; owners are never copied",
  "cp --retries": "a copy that fails says so; run it again",
  "delete --now": "use --grace-period 1",
  "delete -i, delete --interactive": "look first with --dry-run",
  "exec -t, exec --tty": NO_TERMINAL,
  "get --sort-by": "pipe the table to sort; get events is already in order of time",
  "get --show-kind": "leave it out; every name has its kind",
  "get --show-managed-fields": "use -o jsonpath='{.metadata.managedFields}'",
  "get --watch-only, get --output-watch-events": "use -w, or call watch in a script",
  "logs --all-pods": "leave it out; every pod of a workload is read",
  "logs --ignore-errors, logs --max-log-requests": "leave it out, or call followLogs in a script",
  "logs --limit-bytes": "use --tail LINES",
  "--pod-running-timeout": "use keelson wait first",
  "patch -f, patch --filename": "name the object, as in deploy/web",
  "port-forward --address": "it listens only on 127.0.0.1",
  "run --image, run --restart, run --command, run --env":
    "write a Job, and use keelson run -f FILE",
  "run -i, run -t, run --rm": NO_TERMINAL,
  "version --client, version --short, version -o, version --output":
    "keelson version prints only its own; keelson get nodes -o wide shows the nodes'",
  "wait -w, wait --watch": "it always waits; --timeout 0 looks once",
  "wait --revision": "leave it out; the latest revision is waited for",
});

function spread(table: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(table).flatMap(([keys, advice]) => keys.split(", ").map((key) => [key, advice])),
  );
}

export function adviceOnCommand(first: string, second: string): string | undefined {
  return getOwn(COMMAND_ADVICE, `${first} ${second}`) ?? getOwn(COMMAND_ADVICE, first);
}

export function adviceOnFlag(command: string, typed: string): string | undefined {
  return getOwn(FLAG_ADVICE, `${command} ${typed}`) ?? getOwn(FLAG_ADVICE, typed);
}
