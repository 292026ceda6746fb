import { startRead } from "../core/deadline.ts";
import { type Problem, throwIfProblems } from "../core/errors.ts";
import { isFields, toArray } from "../core/json.ts";
import { READ_LIMITS, type ReadLimits } from "../core/options.ts";
import { originAt, originOf, setOrigin } from "../core/origin.ts";
import { noteProblem } from "../manifests/limits.ts";
import { toSource } from "../manifests/source.ts";
import { evidentProblems, repeatedNames } from "./desired.ts";
import type { DesiredNodePool } from "./types.ts";

/**
 * Reads node pools from YAML or JSON, in which each document is a pool or a list of them. The
 * output of `gcloud container node-pools describe` will do.
 *
 * @param sources Files, URLs or `-` for standard input.
 * @param options A signal.
 * @returns The pools, in the order written.
 * @throws {InputError} Listing every problem with its file and line. A source with no pool is one.
 */
export async function loadNodePools(
  sources: string | URL | readonly (string | URL)[],
  options: ReadLimits = {},
): Promise<DesiredNodePool[]> {
  using call = startRead(options, READ_LIMITS);
  const { readDocuments } = await import("../manifests/read_text.ts");
  const pools: DesiredNodePool[] = [];
  const problems: Problem[] = [];
  for (const source of toArray(sources)) {
    try {
      const file = toSource(source).name;
      const found = (await readDocuments(source, call))
        .flatMap(({ value, line }) => toArray(value).map((pool) => ({ pool, line })));
      if (found.length === 0) problems.push({ file, message: "It holds no node pool" });
      for (const { pool, line } of found) {
        const origin = { ...originAt(file, line), ...isFields(pool) && originOf(pool) };
        problems.push(...evidentProblems(pool).map((problem) => ({ ...origin, ...problem })));
        if (!isFields(pool)) continue;
        setOrigin(pool, origin);
        pools.push(pool as DesiredNodePool);
      }
    } catch (error) {
      noteProblem(error, problems);
    }
  }
  throwIfProblems([...problems, ...repeatedNames(pools)]);
  return pools;
}
