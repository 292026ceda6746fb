import { InputError, type Problem, throwIfProblems } from "../core/errors.ts";
import { describeType, getOwn, isFields, jsonEqual, setOwn } from "../core/json.ts";
import type { Fields, Untyped } from "../core/object.ts";
import { didYouMean } from "../core/suggest.ts";
import { type Origin, originOf } from "../core/origin.ts";
import { isBlank, TOTAL_LIMITS, ZONE_LIMITS } from "./alternatives.ts";
import { checkLimits, CONSTRAINTS } from "./constraints.ts";
import { expandScopes } from "./scopes.ts";
import { dropReserved, hasCustomImage } from "./server_owned.ts";
import { type FieldType, fieldType, isMessage, itemType, NODE_POOL } from "./field_types.ts";
import { CHOSEN_IF_BLANK } from "./spellings.ts";
import type { DesiredNodePool, NodePool } from "./types.ts";
import { pathTo } from "./updates.ts";

interface PoolProblem extends Problem {
  /** Set where the fault may only be that GKE's API has grown, which the live pool can show. */
  doubt?: "slight" | "real";
}

interface Place {
  path: string;
  origin: Origin;
  live: Untyped;
  problems: PoolProblem[];
}

const CANNOT_SET = ": it can only have the live pool's value, so remove it";

/** What is wrong with `desired` whatever the live pool holds, so that no request is needed. */
export function evidentProblems(desired: unknown): Problem[] {
  const { problems } = inspect(desired, undefined);
  if (isFields(desired) && (desired.name ?? null) === null) {
    problems.unshift({ ...originOf(desired), message: "The node pool needs a name" });
  }
  if (isDescription(desired)) return toProblems(problems.filter(({ doubt }) => !doubt));
  return problems.some(({ doubt }) => doubt !== "real") ? toProblems(problems) : [];
}

/** Two wishes for one pool would undo each other on every run. */
export function repeatedNames(pools: readonly DesiredNodePool[]): Problem[] {
  return pools
    .filter((pool, at) => pool?.name && pools.findIndex((one) => one?.name === pool.name) < at)
    .map((pool) => ({ ...originOf(pool), message: `The node pool "${pool.name}" is given twice` }));
}

/**
 * A checked copy of `desired` in the API's own spelling, with only the fields that it manages. An
 * unknown field cannot be set, so it must have the value that the pool keeps, or gets from `model`.
 */
export function readDesired(
  desired: unknown,
  live: NodePool | undefined,
  model?: NodePool,
): DesiredNodePool {
  const { pool, problems } = inspect(desired, live ?? model);
  throwIfProblems(toProblems(problems));
  if (live?.name && pool.name && pool.name !== live.name) {
    throw new InputError(`Cannot compare the node pool "${pool.name}" with "${live.name}"`);
  }
  const { config = {}, autoscaling, networkConfig: network = {} } = pool;
  if (pool.version) pool.version = pool.version.replace(/^v/, "");
  if (config.oauthScopes) config.oauthScopes = expandScopes(config.oauthScopes);
  if (isDescription(desired)) dropReserved(config);
  if (config.nodeImageConfig && !hasCustomImage(pool, live)) {
    const isGkeChoice = isDescription(desired) || /gke/.test(config.nodeImageConfig.imageProject);
    if (!isGkeChoice) throw new InputError("Cannot use nodeImageConfig without a CUSTOM imageType");
    delete config.nodeImageConfig;
  }

  // GKE ignores the block unless it is to create the range.
  const { podIpv4CidrBlock: block, podRange } = network;
  if (block && !podRange && block !== live?.networkConfig?.podIpv4CidrBlock) {
    network.createPodRange ??= true;
  }
  if (!network.createPodRange && isDescription(desired)) delete network.podIpv4CidrBlock;

  // GKE leaves out `enabled: false`, so limits in a pool's own description imply nothing.
  const isEcho = isDescription(desired) && jsonEqual(autoscaling, live?.autoscaling);
  if (autoscaling?.enabled === false) pool.autoscaling = { enabled: false };
  else if (!isEcho && [...ZONE_LIMITS, ...TOTAL_LIMITS].some((at) => autoscaling?.[at] >= 0)) {
    autoscaling.enabled = true;
  }
  return pool as DesiredNodePool;
}

/** What is sound alone can clash with what is kept of `live`, and GKE would say so too late. */
export function checkCreation(pool: Fields, live: NodePool | undefined): void {
  checkLimits(pool);
  throwIfProblems(toProblems(inspect(pool, live).problems));
}

/** Whether GKE wrote it, as it did the output of `gcloud container node-pools describe`. */
function isDescription(pool: unknown): boolean {
  return isFields(pool) && ("selfLink" in pool || "status" in pool);
}

function toProblems(problems: readonly PoolProblem[]): Problem[] {
  return problems.map(({ doubt: _, ...problem }) => problem);
}

function inspect(desired: unknown, live: unknown): { pool: Fields; problems: PoolProblem[] } {
  const problems: PoolProblem[] = [];
  const type = { ...NODE_POOL, nodeCount: "int32" } as const;
  return { pool: read(desired, type, { path: "", origin: {}, live, problems }), problems };
}

function read(value: unknown, type: FieldType, outer: Place): Untyped {
  const place = isFields(value)
    ? { ...outer, origin: { ...outer.origin, ...originOf(value) } }
    : outer;
  const copy = readTyped(value, type, place);
  const fault = copy !== undefined &&
    getOwn(CONSTRAINTS, place.path.replace(/\[\d+]/g, "[]"))?.(copy);
  if (fault) refuse(place, fault);
  return copy;
}

function readTyped(value: unknown, type: FieldType, place: Place): Untyped {
  const expected = (what: string, advice = ""): undefined =>
    refuse(place, `expected ${what}, received ${show(value)}${advice}`);
  const item = itemType(type);
  if (item) {
    if (!Array.isArray(value)) return expected("a list");
    // A list in another order still shows which fields and words GKE knows.
    const twin = (member: unknown, i: number): unknown =>
      place.live?.find?.((other: unknown) => jsonEqual(member, other)) ?? place.live?.[i];
    return value.map((member, i) =>
      read(member, item, { ...place, path: `${place.path}[${i}]`, live: twin(member, i) })
    );
  }
  if (type === "map" || isMessage(type)) {
    return describeType(value) === "a map"
      ? readFields(value as Fields, type, place)
      : expected("a map");
  }
  if (type instanceof Set) return readWord(value, type, place);
  const isNumeric = ["number", "bigint", "string"].includes(typeof value);
  switch (type) {
    case "flag":
      return typeof value === "boolean" ? value : expected("true or false");
    case "int32":
    case "int64": {
      const limit = type === "int32" ? 2n ** 31n : 2n ** 63n;
      if (!isNumeric || !/^\d{1,19}$/.test(`${value}`) || BigInt(`${value}`) >= limit) {
        return expected(`a whole number from 0 to ${limit - 1n}`);
      }
      return type === "int32" ? Number(value) : `${BigInt(`${value}`)}`;
    }
    case "float":
      return Number.isFinite(value) ? value : expected("a number");
    case "seconds":
      return typeof value === "string" && /^\d+(\.\d{1,9})?s$/.test(value)
        ? value
        : expected('seconds such as "3600s"');
    default:
      if (typeof value === "string") return value;
      return expected("text", typeof value === "object" ? "" : "; put it in quotes");
  }
}

function readFields(fields: Fields, type: FieldType, place: Place): Fields {
  const copy: Fields = {};
  for (const [name, value] of Object.entries(fields)) {
    const member = type === "map" ? "text" : fieldType(type, name);
    // A blank label is a slip, and leaving it out would remove the label.
    if (value === undefined || (value === null && type !== "map") || member === "output") continue;
    const path = pathTo(place.path, name);
    const live = getOwn(place.live, name);
    if (member) {
      const checked = read(value, member, { ...place, path, live });
      const isLeftToGke = isBlank(checked) && CHOSEN_IF_BLANK.includes(path);
      if (checked !== undefined && !isLeftToGke) setOwn(copy, name, checked);
    } else if (!jsonEqual(value, live)) {
      const advice = didYouMean(name, Object.keys(type));
      const message = `Unknown node pool field "${path}"${advice || CANNOT_SET}`;
      place.problems.push({ ...place.origin, message, doubt: advice ? "slight" : "real" });
    }
  }
  return copy;
}

function readWord(value: unknown, words: ReadonlySet<string>, place: Place): unknown {
  if (words.has(value as string) || value === place.live) return value;
  const offered = [...words].filter((word) => !word.endsWith("UNSPECIFIED"));
  const isText = typeof value === "string";
  const advice = isText ? didYouMean(value, offered) : "";
  const fault = `expected one of ${offered.join(", ")}, received ${show(value)}${advice}`;
  refuse(place, fault, isText ? "slight" : undefined);
  return value;
}

function refuse(place: Place, fault: string, doubt?: PoolProblem["doubt"]): undefined {
  const message = `Cannot use ${place.path || "the node pool"}: ${fault}`;
  place.problems.push({ ...place.origin, message, doubt });
}

function show(value: unknown): string {
  if (typeof value === "string") return `"${value}"`;
  return typeof value === "object" || typeof value === "function"
    ? describeType(value)
    : String(value);
}
