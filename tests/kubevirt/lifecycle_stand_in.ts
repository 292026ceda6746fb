// KubeVirt's API routes and controllers, played in front of a real API server.
import { sleep } from "../../lib/core/deadline.ts";
import { hasStatus } from "../../lib/core/errors.ts";
import { apply, type Cluster, connect, get, list, type Manifest } from "../../mod.ts";
import { crd } from "../support/objects.ts";
import { type Intercept, startProxy } from "../support/proxy.ts";
import type { TestSandbox } from "../support/sandbox.ts";

const ROUTE = /^\/apis\/subresources\.kubevirt\.io\/v1\/namespaces\/[^/]+\/(\w+)\/([^/]+)\/(\w+)$/;
const PLURALS = {
  vm: "virtualmachines",
  instance: "virtualmachineinstances",
  migration: "virtualmachineinstancemigrations",
};

const IN_FLIGHT = 'admission webhook "migration-create-validator.kubevirt.io" denied the ' +
  "request: in-flight migration detected";

export const SMALL_CRDS = [
  crd("VirtualMachine", "kubevirt.io", { subresources: { status: {} } }),
  crd("VirtualMachineInstance", "kubevirt.io"),
  crd("VirtualMachineInstanceMigration", "kubevirt.io", { subresources: { status: {} } }),
];

export function vm(name: string, runStrategy = "Always", guest = {}, labels = {}): Manifest {
  const template = { spec: { domain: { devices: {} }, ...guest } };
  const type = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine" };
  return { ...type, metadata: { name, labels }, spec: { runStrategy, template } };
}

function refusal(status, message, name?) {
  const reason =
    { 403: "Forbidden", 404: "NotFound", 409: "Conflict", 500: "InternalError" }[status];
  return { status, body: { kind: "Status", reason, message, details: { name } } };
}

const isFinal = (instance) => ["Succeeded", "Failed"].includes(instance?.status?.phase);
const has = (object, type, status = "True") =>
  object?.status?.conditions?.some((one) => one.type === type && one.status === status) ?? false;
const strategyOf = ({ spec }) => spec.runStrategy ?? (spec.running ? "Always" : "Halted");
const guestConditions = (paused) =>
  paused ? [{ type: "Paused", status: "True" }] : [{ type: "Ready", status: "True" }];

/** The first that holds, in the controller's order. Trouble with storage hides a stopped VM. */
function printableStatus(vm, instance, storage) {
  const phase = instance?.status.phase;
  const isLive = instance && !isFinal(instance);
  const queue = vm.status?.stateChangeRequests ?? [];
  const isToStart = strategyOf(vm) === "Always" || queue.some(({ action }) => action === "Start");
  const ranking = {
    Terminating: vm.metadata.deletionTimestamp,
    Stopping: isLive && instance.metadata.deletionTimestamp,
    Migrating: instance?.status.migrationState?.completed === false,
    Paused: phase === "Running" && has(instance, "Paused"),
    Running: phase === "Running",
    DataVolumeError: storage === "failed",
    Provisioning: storage === "importing",
    WaitingForVolumeBinding: storage === "unbound" && (isLive || isToStart),
    Starting: isLive,
    Stopped: true,
  };
  return Object.keys(ranking).find((status) => ranking[status]);
}

/** One namespace with a KubeVirt of its own. Its controller moves only when told to. */
export class StandIn implements AsyncDisposable {
  /** Through the stand-in. */
  cluster!: Cluster;
  /** Straight to the API server, which has only the CRDs. */
  direct!: Cluster;
  proxy;
  /** Asked first about every request. `"drop-reply"` works for the stand-in's own routes too. */
  fault?: Intercept;
  /** The verbs that were carried out, dry runs aside. */
  done: string[] = [];
  /** What becomes of an instance that starts. */
  boot = "Running";
  migrationFailure?: string;
  /** The state of every VM's disks. No instance is made while they import, or after that failed. */
  storage?: "importing" | "failed" | "unbound";
  #loop?: Promise<void>;
  #turn: Promise<unknown> = Promise.resolve();
  #closed = false;

  static async start(sandbox: TestSandbox, ...vms: Manifest[]): Promise<StandIn> {
    const self = new StandIn();
    self.direct = await sandbox.namespace();
    self.proxy = await startProxy(sandbox, { intercept: (request) => self.#intercept(request) });
    const { namespace } = self.direct;
    self.cluster = await connect({ kubeconfig: self.proxy.kubeconfig, namespace });
    if (vms.length > 0) await apply(self.direct, vms);
    await self.settle();
    return self;
  }

  /** The requests that reached the lifecycle routes. */
  get calls() {
    return this.proxy.requests.filter(({ path }) => ROUTE.test(path));
  }

  read(what: keyof typeof PLURALS, name: string) {
    return get(this.direct, { apiVersion: "kubevirt.io/v1", kind: PLURALS[what], name });
  }

  list(what: keyof typeof PLURALS) {
    return list(this.direct, { apiVersion: "kubevirt.io/v1", kind: PLURALS[what] });
  }

  write(what: keyof typeof PLURALS, name: string, body) {
    const path = `${this.#path(what)}/${name}${
      body.status && what !== "instance" ? "/status" : ""
    }`;
    const contentType = "application/merge-patch+json";
    return this.direct.request(path, { method: "PATCH", contentType, body });
  }

  /** Lets the controller run until nothing changes. */
  async settle(): Promise<void> {
    while (await this.step());
  }

  /** Lets the controller run from now on. */
  run(): void {
    this.#loop ??= (async () => {
      while (!this.#closed) await this.step().then(() => sleep(30));
    })();
  }

  /** One move for every object. Resolves with whether anything changed. */
  step(): Promise<boolean> {
    return this.#inTurn(async () => {
      const moves = await Promise.all([
        ...(await this.list("vm")).map((vm) => this.#reconcile(vm)),
        ...(await this.list("migration")).map((migration) => this.#migrate(migration)),
      ]);
      return moves.some(Boolean);
    });
  }

  async [Symbol.asyncDispose]() {
    this.#closed = true;
    await this.#loop;
    this.cluster[Symbol.dispose]();
    await this.proxy[Symbol.asyncDispose]();
  }

  #path(what: keyof typeof PLURALS) {
    return `/apis/kubevirt.io/v1/namespaces/${this.direct.namespace}/${PLURALS[what]}`;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turn = this.#turn.then(work);
  }

  async #intercept(request) {
    const fault = await this.fault?.(request);
    const [, plural, name, verb] = ROUTE.exec(request.path) ?? [];
    const migrated = request.method === "POST" && request.body?.spec?.vmiName;
    if (!fault && migrated && await this.#isMigrating(migrated)) return refusal(400, IN_FLIGHT);
    if (!verb || (fault && fault !== "drop-reply")) return fault;
    const owner = verb.endsWith("pause") ? PLURALS.instance : PLURALS.vm;
    if (request.method !== "PUT" || plural !== owner) return { status: 405 };
    if (!request.headers.accept.includes("*/*")) return { status: 406 };
    if (typeof request.body !== "object") return refusal(400, "Can not unmarshal the body");
    const answer = await this.#inTurn(() => this.#serve(verb, name, request.body));
    return fault ? "reset" : answer;
  }

  async #serve(verb, name, body) {
    const [vm, instance] = await Promise.all([this.read("vm", name), this.read("instance", name)]);
    if (!vm) return refusal(404, `virtualmachine "${name}" not found`, name);
    const effect = this.#decide(verb, vm, instance, body);
    if (verb === "migrate" && typeof effect !== "object" && await this.#isMigrating(name)) {
      return refusal(500, `Internal error occurred: ${IN_FLIGHT}`);
    }
    if (typeof effect === "object") return effect;
    if (body.dryRun?.[0] !== "All") {
      await effect();
      this.done.push(verb);
    }
    return { status: verb.endsWith("pause") ? 200 : 202 };
  }

  /** The webhook looks at migrations, since the instance shows none that is still pending. */
  async #isMigrating(name): Promise<boolean> {
    return (await this.list("migration")).some((one) => one.spec.vmiName === name && !isFinal(one));
  }

  /** A refusal, or what to do. */
  #decide(verb, vm, instance, body) {
    const { name } = vm.metadata;
    const strategy = strategyOf(vm);
    const phase = instance?.status?.phase;
    const conflict = (why) => refusal(409, why, name);
    const flip = (runStrategy) => () =>
      this.write("vm", name, {
        spec: vm.spec.runStrategy ? { runStrategy } : { running: runStrategy === "Always" },
      });
    const STOP = { action: "Stop", uid: instance?.metadata.uid };
    const START = { action: "Start", ...(body.paused && { data: { paused: "true" } }) };
    const enqueue = (...stateChangeRequests) =>
      vm.status?.stateChangeRequests && stateChangeRequests.includes(START)
        ? refusal(500, "unable to complete request: stop/start already underway")
        : () => this.write("vm", name, { status: { stateChangeRequests } });

    if (verb === "start") {
      if (phase && !isFinal(instance)) return conflict("VM is already running");
      if (["Always", "Once"].includes(strategy)) return conflict("no manual start requests");
      if (strategy === "Halted") return body.paused ? enqueue(START) : flip("Always");
      if (strategy === "RerunOnFailure" && phase === "Failed") return conflict("failed state");
      return instance ? enqueue(STOP, START) : enqueue(START);
    }
    if (verb === "stop") {
      const { gracePeriod } = body;
      const flips = ["Always", "Once"].includes(strategy);
      if (!flips && (!instance || isFinal(instance))) return conflict("VM is not running");
      const isShorter = gracePeriod < (instance?.spec.terminationGracePeriodSeconds ?? Infinity);
      if (strategy === "Halted" && !isShorter) return conflict("only a shorter grace period");
      return async () => {
        const spec = { terminationGracePeriodSeconds: gracePeriod };
        if (instance) await this.write("instance", name, { spec });
        await (flips ? flip("Halted") : enqueue(STOP))();
      };
    }
    if (verb === "restart") {
      if (body.gracePeriodSeconds) return refusal(400, "only gracePeriod=0 is supported");
      if (["Halted", "Once"].includes(strategy)) return conflict("no manual restart requests");
      return instance ? enqueue(STOP, START) : conflict("VM is not running");
    }
    if (!instance) return refusal(404, `virtualmachineinstance "${name}" not found`, name);
    if (phase !== "Running") return conflict("VM is not running");
    if (verb === "migrate") {
      if (has(instance, "LiveMigratable", "False")) return refusal(500, "Cannot migrate VMI");
      return () => Promise.reject(new Error("This migration would have no known name"));
    }
    const pause = verb === "pause";
    const probe = instance.spec.livenessProbe;
    if (pause && probe && !probe.guestAgentPing) return refusal(403, "LivenessProbe", name);
    if (has(instance, "Paused") === pause) return conflict("VMI is already in that state");
    return () => this.write("instance", name, { status: { conditions: guestConditions(pause) } });
  }

  /** The status is written before the instance moves on, so it trails as the real one does. */
  async #reconcile(vm): Promise<boolean> {
    const { name, generation, resourceVersion } = vm.metadata;
    const instance = await this.read("instance", name);
    const strategy = strategyOf(vm);
    const queue = vm.status?.stateChangeRequests ?? [];
    const [next] = queue;
    const isServed = next?.action === "Stop"
      ? next.uid !== instance?.metadata.uid
      : instance && !isFinal(instance);
    const pending = queue.slice(isServed ? 1 : 0);
    const status = {
      created: instance ? true : null,
      ready: has(instance, "Ready") || null,
      printableStatus: printableStatus(vm, instance, this.storage),
      conditions: instance?.status.conditions ?? null,
      stateChangeRequests: pending.length > 0 ? pending : null,
      ...(instance && { desiredGeneration: generation }),
      ...((instance || vm.status?.runStrategy) && { runStrategy: strategy }),
    };
    try {
      const { body } = await this.write("vm", name, { metadata: { resourceVersion }, status });
      const moved = await this.#moveInstance(vm, instance, pending[0]);
      return moved || body.metadata.resourceVersion !== resourceVersion;
    } catch (error) {
      if (hasStatus(error, 404, 409)) return true;
      throw error;
    }
  }

  async #moveInstance(vm, instance, request): Promise<boolean> {
    const { name } = vm.metadata;
    const strategy = strategyOf(vm);
    const isAsked = request?.action === "Start";
    if (instance) {
      const isSpent = isFinal(instance) && ["Always", "RerunOnFailure"].includes(strategy);
      if (strategy === "Halted" || request?.action === "Stop" || isSpent) {
        await this.direct.request(`${this.#path("instance")}/${name}`, { method: "DELETE" });
        if (strategy !== "RerunOnFailure" || instance.status.phase !== "Failed") return true;
        await this.write("vm", name, { status: { stateChangeRequests: [{ action: "Start" }] } });
        return true;
      }
      if (instance.status.phase !== "Scheduling" || this.boot === "Scheduling") return false;
      const isPaused = instance.spec.startStrategy === "Paused";
      const conditions = this.boot === "Running" ? guestConditions(isPaused) : [];
      const status = { phase: this.boot, nodeName: "node-1", conditions };
      return !!await this.write("instance", name, { status });
    }
    if (strategy === "Halted") {
      return isAsked && !!await this.write("vm", name, { spec: { runStrategy: "Always" } });
    }
    if (this.storage === "importing" || this.storage === "failed") return false;
    const isNew = strategy === "RerunOnFailure" && vm.status?.runStrategy !== strategy;
    if (!isAsked && !isNew && !["Always", "Once"].includes(strategy)) return false;
    const spec = { ...vm.spec.template.spec, ...(request?.data && { startStrategy: "Paused" }) };
    const type = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance" };
    const body = { ...type, metadata: { name }, spec, status: { phase: "Scheduling" } };
    return !!await this.direct.request(this.#path("instance"), { method: "POST", body });
  }

  async #migrate({ metadata, spec, status }): Promise<boolean> {
    if (isFinal({ status })) return false;
    const completed = status?.phase === "Running";
    const failureReason = this.migrationFailure;
    const targetNode = spec.addedNodeSelector?.["kubernetes.io/hostname"] ?? "node-2";
    const migrationState = { completed, targetNode, failureReason };
    const phase = !completed ? "Running" : failureReason ? "Failed" : "Succeeded";
    const nodeName = phase === "Succeeded" ? targetNode : undefined;
    await this.write("instance", spec.vmiName, { status: { migrationState, nodeName } });
    return !!await this.write("migration", metadata.name, { status: { phase, migrationState } });
  }
}
