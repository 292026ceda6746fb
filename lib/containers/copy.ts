import { type Cluster, withListener } from "../cluster/cluster.ts";
import { check } from "../core/check.ts";
import { Deadline } from "../core/deadline.ts";
import { checkOptions } from "../core/options.ts";
import { map } from "../core/rules.ts";
import {
  type Container,
  CONTAINER_OPTIONS,
  type ContainerOptions,
  PATH,
  pickContainer,
  type PodTarget,
} from "./pick_pod.ts";
import { streamError } from "./run_command.ts";
import { type CopyResult, Tally, type Transfer } from "./transfer.ts";

const PATHS = map({ remote: PATH, local: PATH });

/**
 * Copies a file or a folder out of a container, with its modes less the umask. It appears whole or not at all.
 *
 * @example Fetch a backup
 * ```ts ignore
 * import { connect, copyFrom } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await copyFrom(cluster, "sts/cache", "/data/dump.rdb", "backups/dump.rdb");
 * ```
 *
 * @param cluster The connection.
 * @param target A pod, or a workload or Service, of which a ready pod is picked.
 * @param remote The path in the container, which needs `tar`.
 * @param local The copy's own path. What is there keeps its mode and owner. A folder must be empty.
 * @param options The container, and what ends the call.
 * @returns How much was copied, and what was left out.
 * @throws {FailedError} If the container cannot give a whole archive of that path.
 */
export function copyFrom(
  cluster: Cluster,
  target: PodTarget,
  remote: string,
  local: string,
  options: ContainerOptions = {},
): Promise<CopyResult> {
  return copy(cluster, target, { remote, local }, options, async (transfer) => {
    const { download } = await import("./download.ts");
    await download(transfer, remote, local);
  });
}

/**
 * Copies a file or a folder into a container, with its modes. Nothing is put in place until all of
 * it has arrived, and what is there keeps its mode and owner.
 *
 * @example Send the files of a migration
 * ```ts ignore
 * import { connect, copyTo } from "@keelson/keelson";
 *
 * await using cluster = await connect({ namespace: "shop" });
 * await copyTo(cluster, "sts/db", "migrations", "/tmp/migrations");
 * ```
 *
 * @param cluster The connection.
 * @param target A pod, or a workload or Service, of which a ready pod is picked.
 * @param local The path on this machine.
 * @param remote The copy's own path in the container, which needs `tar` and `sh`. A folder there is
 * added to.
 * @param options The container, and what ends the call.
 * @returns How much was copied, and what was left out.
 * @throws {FailedError} If the container cannot unpack it.
 */
export function copyTo(
  cluster: Cluster,
  target: PodTarget,
  local: string,
  remote: string,
  options: ContainerOptions = {},
): Promise<CopyResult> {
  return copy(cluster, target, { remote, local }, options, async (transfer) => {
    const { upload } = await import("./upload.ts");
    await upload(transfer, local, remote);
  });
}

async function copy(
  cluster: Cluster,
  target: PodTarget,
  { remote, local }: { remote: string; local: string },
  given: ContainerOptions,
  move: (transfer: Transfer) => Promise<void>,
): Promise<CopyResult> {
  checkOptions(given, CONTAINER_OPTIONS);
  check("", { remote: remote ?? null, local: local ?? null }, PATHS);
  using deadline = new Deadline(given.timeout ?? Infinity, given.signal, cluster.signal);
  const options = { ...withListener(cluster, given), signal: deadline.signal };
  let picked: Promise<Container> | undefined;
  const container = (): Promise<Container> => picked ??= pickContainer(cluster, target, options);
  const tally = new Tally(options.onEvent);
  try {
    await move({ cluster, container, options, tally });
    return tally.result;
  } catch (error) {
    throw streamError(`copy between ${remote} and ${local}`, error);
  }
}
