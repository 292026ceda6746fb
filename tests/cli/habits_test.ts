// Everyday kubectl lines, with the program's name changed.
import assert from "node:assert/strict";
import { readCommandLine } from "../../cli/command_line.ts";
import { COMMANDS } from "../../cli/commands.ts";
import { COMMAND_ADVICE, FLAG_ADVICE } from "../../cli/habits.ts";
import { InputError } from "../../mod.ts";

const read = (line) => readCommandLine(line.split(" "), COMMANDS);

/** Each with the command that it runs, and the arguments that are no flags. */
const ACCEPTED = {
  "get pods -A -o wide": "get pods",
  "get po -owide --no-headers": "get po",
  "get all -n shop": "get all",
  "get pods -w": "get pods",
  "get pods --field-selector=status.phase=Failed --all-namespaces": "get pods",
  "get secret db -o jsonpath={.data.password}": "get secret db",
  "get deploy web -o=yaml --export": "get deploy web",
  "--context prod -n shop get events": "get events",
  "--as alice --as-group devs --as-group ops get pods": "get pods",
  "apply -f deploy/ -R --server-side --force-conflicts": "apply",
  "apply -f - --dry-run=server --validate=false": "apply",
  "diff -f app.yaml": "diff",
  "delete -f app.yaml --ignore-not-found": "delete",
  "delete pod web --ignore-not-found=true --wait=false": "delete pod web",
  "delete pods -A --field-selector status.phase=Failed": "delete pods",
  "delete pod web --grace-period=0 --force": "delete pod web",
  "rollout status deployment/web --timeout=90s": "wait deployment/web",
  "rollout status deploy/web -w --watch=true": "wait deploy/web",
  "logs deploy/web --all-pods": "logs deploy/web",
  "apply -f app.yaml --overwrite": "apply",
  "rollout -n shop status deploy web": "wait deploy web",
  "rollout restart deploy -l app=web": "restart deploy",
  "rollout undo deploy/web --to-revision=2": "rollback deploy/web",
  "wait --for=condition=Ready pods --all --timeout=60s": "wait pods",
  "wait --for=delete pod/web": "wait pod/web",
  "set image deploy/web main=web:2": "set image deploy/web main=web:2",
  "auth can-i create deployments --as system:anonymous": "auth can-i create deployments",
  "label pod web tier=front --overwrite": "label pod web tier=front",
  "label nodes --all old-": "label nodes old-",
  "annotate deploy/web note=hi": "annotate deploy/web note=hi",
  "scale deploy web --replicas=0": "scale deploy web",
  "logs -f deploy/web -c main --tail=-1": "logs deploy/web",
  "logs web -p --since=1h": "logs web",
  "exec -i web -c main -- ls -h --help": "exec web ls -h --help",
  "cp web:/tmp/a a": "cp web:/tmp/a a",
  "port-forward svc/web 8080:80": "port-forward svc/web 8080:80",
  "drain node-1 --ignore-daemonsets --delete-emptydir-data": "drain node-1",
  "taint nodes node-1 a=b:NoSchedule": "taint nodes node-1 a=b:NoSchedule",
};

/** Each with some words of its answer. */
const REFUSED = {
  "describe pod web": "get KIND/NAME -o yaml",
  "create -f app.yaml": "keelson apply -f",
  "create namespace shop": "--create-namespace",
  "create secret generic db --from-literal=a=b": "keelson build secret",
  "-n shop create configmap a --dry-run=client -o yaml": "keelson build configmap",
  "create job once --from=cronjob/backup": "keelson run cronjob/NAME",
  "create token deployer": "cluster.request",
  "edit deploy web": "keelson patch",
  "replace --force -f app.yaml": "--recreate",
  "expose deploy web --port 80": "Service",
  "autoscale deploy web --max 5": "HorizontalPodAutoscaler",
  "top pods": "podmetrics",
  "events --for pod/web": "keelson get events",
  "explain pod.spec": "schema types",
  "api-resources": "schema types",
  "cluster-info": "get nodes",
  "config use-context prod": "--context",
  "auth whoami": "auth can-i",
  "rollout": "rollout status",
  "rollout history deploy/web": "replicasets",
  "rollout pause deploy/web": '"paused":true',
  "rollout status deploy/web --watch=false": "--timeout 0",
  "rollout status deploy/web -w=false": "--timeout 0",
  "rollout --token hunter2 status deploy/web": "kubeconfig",
  "apply -f app.yaml --overwrite=false": "--server-side",
  "apply -f app.yaml --dry-run client": "--dry-run=client",
  "apply -f a.yaml b.yaml": "-f before each",
  "delete deploy web --cascade=false": "--cascade orphan",
  "delete deploy web --cascade": "background, foreground or orphan",
  "drain node-1 --grace-period=-1": "leave it out",
  "label pod web --list": "{.metadata.labels}",
  "set env deploy/web A=b": "keelson patch",
  "set image deploy/web main=web:2 --record": "change-cause",
  "debug -it web --image busybox": "no interactive terminal",
  "exec -it web -- sh": "no interactive terminal",
  "exec web rm -i a": "then -- and what to run",
  "exec pod web -- ls": "Give one target",
  "run -it --rm shell --image=busybox": "no interactive terminal",
  "run web --image=nginx": "keelson run -f",
  "proxy": "port-forward",
  "port-forward --address 0.0.0.0 svc/web 80": "only on 127.0.0.1",
  "cp --retries 3 a web:/a": "run it again",
  "apply -k overlays/prod": "kubectl kustomize DIR",
  "apply -f app.yaml --dry-run=client": "keelson validate",
  "apply -f deploy/ --prune -l app=web": "earlier run of that set",
  "apply -f app.yaml --force": "--recreate",
  "apply -f app.yaml -o jsonpath={.kind}": "-o json",
  "apply view-last-applied deploy/web": "annotations",
  "delete pod web --now": "--grace-period 1",
  "get pods --show-labels": "{.metadata.labels}",
  "get events --sort-by=.lastTimestamp": "in order of time",
  "get pods -o custom-columns=NAME:.metadata.name": "-o jsonpath",
  "get pods -o go-template={{.kind}}": "-o jsonpath",
  "get pods -o jsonpath": "jsonpath=TEMPLATE",
  "get --raw /healthz": "cluster.request",
  "get pods --request-timeout=5s": "--timeout",
  "get pods -v=6": "onEvent",
  "-o yaml get pods": "after its name",
  "--token hunter2 --server https://127.0.0.1 get pods": "connect({ server, token, ca })",
  "get pods --insecure-skip-tls-verify": "kubeconfig",
  "logs deploy/web --all-pods=false": "name a pod",
  "version --client": "leave it out",
  "upgrade --install db ./postgres": "release NAME --chart",
  "uninstall db": "delete --set NAME",
  "release db --chart ./postgres --set replicas=3": "after --",
};

Deno.test("a kubectl line that means something Keelson does is accepted", async () => {
  for (const [line, meaning] of Object.entries(ACCEPTED)) {
    const { name, command, wantsHelp, positionals } = await read(line);
    assert(command && !wantsHelp, line);
    assert.equal([name, ...positionals].join(" "), meaning);
  }
});

Deno.test("any other is answered in one line with what to use", async () => {
  for (const [line, advice] of Object.entries(REFUSED)) {
    const error = await read(line).then(() => assert.fail(`${line} passed`), (error) => error);
    assert(error instanceof InputError && error.message.includes(advice), `${line}: ${error}`);
    assert.doesNotMatch(error.message, /\n|hunter2/);
  }
});

Deno.test("advice names only commands and flags that exist", async () => {
  for (const advice of Object.values({ ...COMMAND_ADVICE, ...FLAG_ADVICE })) {
    for (const [, line] of advice.matchAll(/keelson ([a-z][^,;|]*?)(?= (?:or|\|) |[,;]|$)/g)) {
      const { flags } = (await read(`${line} --help`)).command ?? { flags: {} };
      const spellings = Object.entries(flags).flatMap(([name, { short }]) => [`-${name}`, short]);
      for (const [, flag] of line.matchAll(/ -(-?\w[\w-]*)/g)) {
        assert(spellings.includes(flag), advice);
      }
    }
  }
});
