import { isFields, setOwn } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { checkCreation } from "./desired.ts";
import { overlayPool } from "./overlay.ts";
import { hasCustomImage } from "./server_owned.ts";
import { type FieldType, fieldType, isMessage, itemType, NODE_POOL } from "./field_types.ts";
import type { DesiredNodePool, NodePool } from "./types.ts";
import { pathTo } from "./updates.ts";

/** How GKE names a range of pod addresses that nobody named. */
const GENERATED_RANGE = /-pods-[\da-f]{8}$/;

/**
 * The checked request that creates the pool. In place of `live`, it keeps whatever `desired` leaves
 * out, even settings that are newer than Keelson, and the size that `targetSizes` tell.
 */
export function planCreation(
  desired: DesiredNodePool,
  live?: NodePool,
  targetSizes: readonly number[] = [],
): Fields {
  const { nodeCount, ...nodePool } = overlayPool(live ?? { name: desired.name }, desired);
  if (!hasCustomImage(nodePool)) delete nodePool.config?.nodeImageConfig;
  if (nodePool.networkConfig) settleNetwork(nodePool.networkConfig, desired.networkConfig ?? {});
  const count = nodePool.autoscaling?.enabled
    ? keptSize(nodePool, targetSizes) ?? desired.initialNodeCount ?? nodeCount
    : nodeCount ?? keptSize(nodePool, targetSizes);
  if (count !== undefined) nodePool.initialNodeCount = count;
  checkCreation(withoutUnknown(nodePool).nodePool, live);
  return { nodePool };
}

/** The pool less the fields that Keelson does not know, and their paths. */
export function withoutUnknown(pool: Fields): { nodePool: Fields; unknown: string[] } {
  const unknown: string[] = [];
  return { nodePool: knownPart(pool, NODE_POOL, "", unknown), unknown };
}

/** A pool starts with one size in all its zones. The largest leaves no zone short of nodes. */
function keptSize(
  { locations, autoscaling }: Fields,
  sizes: readonly number[],
): number | undefined {
  if (sizes.length === 0) return undefined;
  const zones = locations?.length ?? sizes.length;
  const size = Math.ceil(Math.max(...sizes) * sizes.length / zones);
  const limit = autoscaling?.maxNodeCount || Math.ceil(autoscaling?.totalMaxNodeCount / zones);
  return autoscaling?.enabled && limit ? Math.min(size, limit) : size;
}

function knownPart(value: Untyped, type: FieldType, path: string, unknown: string[]): Untyped {
  const item = itemType(type);
  if (item && Array.isArray(value)) {
    return value.map((member) => knownPart(member, item, `${path}[]`, unknown));
  }
  if (!isMessage(type) || !isFields(value)) return value;
  const known: Fields = {};
  for (const [name, member] of Object.entries(value)) {
    const memberType = fieldType(type, name);
    if (!memberType) unknown.push(pathTo(path, name));
    else setOwn(known, name, knownPart(member, memberType, pathTo(path, name), unknown));
  }
  return known;
}

/** A pool describes the range that it got, which is not how one asks for a range. */
function settleNetwork(network: Fields, desired: Fields): void {
  const isChosenByGke = GENERATED_RANGE.test(network.podRange);
  const isStale = desired.createPodRange || (!desired.podIpv4CidrBlock && isChosenByGke);
  if (!desired.podRange && isStale) delete network.podRange;
  if (!desired.createPodRange) delete network.podIpv4CidrBlock;
  else if (!desired.podIpv4CidrBlock && network.podIpv4CidrBlock) {
    network.podIpv4CidrBlock = network.podIpv4CidrBlock.replace(/^[^/]*/, "");
  }
  // The profile makes these itself.
  if (network.acceleratorNetworkProfile) delete network.additionalNodeNetworkConfigs;
}
