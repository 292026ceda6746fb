import type { Outcome } from "../../run/run.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import { readObject } from "../../cluster/read.ts";
import { collectionPath, type NamedScope } from "../../cluster/resource.ts";
import { writeRequest, type Written } from "../../cluster/write.ts";
import { ApiError } from "../../core/errors.ts";
import type { KubeObject } from "../../core/object.ts";
import { checkOptions, type OptionRules } from "../../core/options.ts";
import type { Report } from "../../core/result.ts";
import { LABELS, orNull } from "../../core/rules.ts";
import { conditionIf, describePhase, explained, textOf } from "../../core/status.ts";
import { mayHaveActed } from "../../core/transient.ts";
import type { ObjectOf } from "../../core/typed_target.ts";
import { failed, progressing, type Readiness, ready } from "../../wait/verdict.ts";
import { drive, LIFECYCLE_OPTIONS, type VmRun } from "./drive.ts";
import { type Machine, siblingScope, stateOf } from "./machine.ts";
import { cannot, perform, reworded } from "./perform.ts";
import {
  unlessRunning,
  type Verb,
  type VmLifecycleOptions,
  type VmTarget,
  type VmTask,
} from "./verb.ts";

/** Options of {@link migrateVm}. */
export interface MigrateVmOptions extends VmLifecycleOptions {
  /**
   * Labels that the new node must have, besides those that the VM asks for.
   * @default any other node that suits the VM
   */
  nodeSelector?: Record<string, string>;
}

const OPTIONS: OptionRules<MigrateVmOptions> = {
  ...LIFECYCLE_OPTIONS,
  nodeSelector: orNull(LABELS),
};

const MIGRATION = "VirtualMachineInstanceMigration";
// With its suffix, a migration's name must still fit in a label.
const LONGEST_PREFIX = 46;

/**
 * Moves running virtual machines to other nodes without stopping them. Each gets one
 * VirtualMachineInstanceMigration, which its result's diff names.
 * Targets, report and errors are as for {@link startVm}.
 *
 * @example Move a VM to a given node
 * ```ts ignore
 * import { connect, migrateVm } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "lab" });
 * const nodeSelector = { "kubernetes.io/hostname": "node-2" };
 * await migrateVm(cluster, "web", { nodeSelector, wait: true });
 * ```
 */
export async function migrateVm<Given extends VmTarget | readonly VmTarget[]>(
  cluster: Cluster,
  targets: Given,
  options: MigrateVmOptions = {},
): Promise<Report<ObjectOf<Given>>> {
  checkOptions(options, OPTIONS);
  const verb: Verb = {
    name: "migrate",
    body: { addedNodeSelector: options.nodeSelector },
    state: "migrating",
    obstacle: (machine) => unlessRunning(machine) ?? unlessMigratable(machine),
    explain: unlessAlone,
    stages: [{
      follow: ({ scope, migration }) =>
        migration &&
        { scope: siblingScope(scope, MIGRATION, migration.metadata.name), written: migration },
      goal: judgeMigration,
    }],
  };
  return await drive(cluster, targets, verb, options, migrate);
}

/** The subresource does not say which migration it made, so it is only asked whether it would. */
async function migrate(run: VmRun, task: VmTask, verb: Verb): Promise<Outcome> {
  const { scope, before } = task;
  const { warnings } = await perform({ run, scope, verb, before, dryRun: true });
  if (!run.options.dryRun) {
    const created = await createMigration(run, scope, verb);
    task.migration = created.body;
    warnings.push(...created.warnings);
  }
  const node = textOf(before.instance?.status?.nodeName);
  const migration = task.migration?.metadata.name;
  const diff = {
    before: { state: stateOf(before), ...(node && { node }) },
    after: { state: verb.state, ...(migration && { migration }) },
  };
  return { before: before.vm, after: before.vm, warnings, diff };
}

/** We choose the name, so that a repeat after a lost reply cannot make a second migration. */
async function createMigration(
  { cluster, options }: VmRun,
  vm: NamedScope,
  verb: Verb,
): Promise<Pick<Written, "body" | "warnings">> {
  const prefix = vm.name.slice(0, LONGEST_PREFIX).replace(/[-.]+$/, "");
  const name = `${prefix}-migrate-${crypto.randomUUID().slice(0, 8)}`;
  const scope = siblingScope(vm, MIGRATION, name);
  const { apiVersion, kind } = scope.resource;
  const body = { apiVersion, kind, metadata: { name }, spec: { vmiName: vm.name, ...verb.body } };
  try {
    const request = writeRequest({ ...options, fieldManager: "keelson" });
    return await cluster.request(collectionPath(scope), { ...request, method: "POST", body });
  } catch (error) {
    const ours = mayHaveActed(error) && await readObject(cluster, scope, options);
    if (ours) return { body: ours, warnings: [] };
    if (!(error instanceof ApiError)) throw error;
    throw reworded(error, cannot({ verb, scope: vm }, unlessAlone(error) ?? error.message));
  }
}

function unlessMigratable({ instance }: Machine): string | undefined {
  const state = instance?.status?.migrationState;
  if (state && !state.completed && !state.failed) {
    return "it is migrating already; wait until that is over";
  }
  const verdict = instance && conditionIf(instance, "LiveMigratable", "False");
  return verdict &&
    `${explained("it cannot move while it runs", verdict)}; fix that, or restart it instead`;
}

/** A migration that is still pending shows only in the words of KubeVirt's webhook. */
function unlessAlone(error: unknown): string | undefined {
  if (!(error instanceof ApiError) || !error.message.includes("in-flight")) return undefined;
  return "it is already migrating; wait until that is over, or delete the pending migration";
}

function judgeMigration(migration: KubeObject): Readiness {
  const { phase, migrationState } = migration.status ?? {};
  const node = textOf(migrationState?.targetNode);
  if (phase === "Succeeded") return ready(node ? `moved to ${node}` : "moved");
  if (phase !== "Failed") return progressing(describePhase(migration));
  return failed(explained("the migration failed", { message: migrationState?.failureReason }));
}
