import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import type { Cluster } from "../../lib/cluster/cluster.ts";
import { connect } from "../../lib/cluster/connect.ts";
import type { Fields } from "../../lib/core/object.ts";
import { type Sandbox, type SandboxOptions, startSandbox } from "../../lib/sandbox/mod.ts";
import { eventually } from "./eventually.ts";
import { type Output, run, runKeelson, type RunOptions } from "./process.ts";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";

/**
 * Call at the top of a test file: one sandbox runs from before its first test until after its last.
 * Give a function for options that take work to prepare.
 */
export function useSandbox(
  options?: SandboxOptions | (() => SandboxOptions | Promise<SandboxOptions>),
): TestSandbox {
  const sandbox = new TestSandbox();
  Deno.test.beforeAll(async () =>
    await sandbox.start(typeof options === "function" ? await options() : options)
  );
  Deno.test.afterAll(() => sandbox.stop());
  return sandbox;
}

export class TestSandbox {
  readonly #cleanup = new AsyncDisposableStack();
  #running?: Sandbox;
  #cluster?: Cluster;
  #names = 0;

  async start(options?: SandboxOptions): Promise<void> {
    // Ctrl-C is the test runner's to handle; the sandbox ends with the process all the same.
    this.#running = this.#cleanup.use(await startSandbox({ handleSignals: false, ...options }));
    this.#cluster = this.#cleanup.use(await connect({ kubeconfig: this.kubeconfig }));
  }

  stop(): Promise<void> {
    return this.#cleanup.disposeAsync();
  }

  get running(): Sandbox {
    return this.#running ?? assert.fail("The sandbox runs only inside tests");
  }

  /** The administrator's connection, in the namespace `default`. */
  get cluster(): Cluster {
    return this.#cluster ?? assert.fail("The sandbox runs only inside tests");
  }

  get kubeconfig(): string {
    return this.running.kubeconfig;
  }

  /** The administrator's connection to a fresh namespace. */
  async namespace(): Promise<Cluster> {
    const name = `test-${++this.#names}`;
    await this.#create("/api/v1/namespaces", { metadata: { name } });
    return this.#cleanup.use(await connect({ kubeconfig: this.kubeconfig, namespace: name }));
  }

  /** Real kubectl. Like `keelson`, it throws for a bad exit code only with `check: true`. */
  kubectl(args: readonly string[], options?: RunOptions): Promise<Output> {
    const KUBECACHEDIR = join(dirname(this.kubeconfig), "kubectl-cache");
    // Collecting garbage less often takes a sixth off the CPU time of `kubectl apply`.
    const env = { KUBECONFIG: this.kubeconfig, KUBECACHEDIR, GOGC: "300", ...options?.env };
    return run(join(this.running.binaries, "kubectl"), args, { ...options, env });
  }

  keelson(args: readonly string[], options?: RunOptions): Promise<Output> {
    return runKeelson(args, { ...options, env: { KUBECONFIG: this.kubeconfig, ...options?.env } });
  }

  /** A service account with just these Role rules, already in force. Its context is `namespace`. */
  async account(
    namespace: string,
    rules: readonly Fields[],
  ): Promise<{ token: string; kubeconfig: string }> {
    const name = `account-${++this.#names}`;
    const metadata = { name };
    const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
    await this.#create(accounts, { metadata });
    await this.#create(`${RBAC}/namespaces/${namespace}/roles`, { metadata, rules });
    await this.#create(`${RBAC}/namespaces/${namespace}/rolebindings`, {
      metadata,
      roleRef: { kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    });
    const { token } = (await this.#create(`${accounts}/${name}/token`, { spec: {} })).status;
    if (rules[0]) await this.#untilAllowed(namespace, name, rules[0]);

    const config = JSON.parse(await Deno.readTextFile(this.kubeconfig));
    config.users[0].user = { token };
    config.contexts[0].context.namespace = namespace;
    const kubeconfig = join(dirname(this.kubeconfig), `${name}.kubeconfig`);
    await Deno.writeTextFile(kubeconfig, JSON.stringify(config));
    return { token, kubeconfig };
  }

  /** The authorizer reads roles from a cache that lags a little. */
  async #untilAllowed(namespace: string, account: string, rule: Fields): Promise<void> {
    const [resource, subresource] = rule.resources[0].split("/");
    const [group, verb, name] = [rule.apiGroups[0], rule.verbs[0], rule.resourceNames?.[0]];
    const spec = {
      user: `system:serviceaccount:${namespace}:${account}`,
      resourceAttributes: { namespace, group, resource, subresource, verb, name },
    };
    const reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    await eventually(async () => assert((await this.#create(reviews, { spec })).status.allowed));
  }

  async #create(path: string, body: Fields): Promise<Fields> {
    return (await this.cluster.request(path, { method: "POST", body })).body;
  }
}
