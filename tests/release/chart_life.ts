// Takes the chart in charts/hooks through its life with any tool, and records what the cluster saw.
import assert from "node:assert/strict";
import { join } from "node:path";
import {
  type Cluster,
  type Fields,
  get,
  list,
  loadChart,
  release,
  removeSet,
  ReportError,
} from "../../mod.ts";
import { sleep } from "../../lib/core/deadline.ts";
import { ROOT, run } from "../support/process.ts";

export const HOOKS_CHART = join(ROOT, "tests/release/charts/hooks");

/** Each call resolves with whether the tool reported success. */
export interface Tool {
  release(cluster: Cluster, name: string, chart: string, values: Fields): Promise<boolean>;
  uninstall(cluster: Cluster, name: string): Promise<boolean>;
}

export interface StepRecord {
  succeeded: boolean;
  /** In order: `+` created, `~` changed, `-` deleted, and how Jobs and Pods ended. */
  events: string[];
  /** The chart's objects that exist afterwards. */
  left: string[];
  /** Whether the generated password is still the first one. */
  keptPassword?: boolean;
}

/** The values of each step. `null` uninstalls. */
export const LIFE: Record<string, Fields | null> = {
  install: {},
  upgrade: { edition: 2 },
  failingPreHook: { edition: 3, fail: "migrate" },
  failingPostHook: { edition: 4, fail: "smoke" },
  uninstall: null,
};

const COLLECTIONS = {
  ConfigMap: "/api/v1/namespaces/*/configmaps",
  Secret: "/api/v1/namespaces/*/secrets",
  ServiceAccount: "/api/v1/namespaces/*/serviceaccounts",
  Pod: "/api/v1/namespaces/*/pods",
  Job: "/apis/batch/v1/namespaces/*/jobs",
};
const labelSelector = "chart=hooks";
const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

/** Real Helm. `flags` go to each install and upgrade. */
export function helm(kubeconfig: string, ...flags: string[]): Tool {
  const succeeds = async ({ namespace }, args, stdin?) => {
    const line = [...args, "--namespace", namespace, "--wait", "--timeout=3m"];
    const { code, stderr } = await run("helm", line, { env: { KUBECONFIG: kubeconfig }, stdin });
    if (code !== 0) {
      assert.match(stderr, /(pre|post)-\w+ hooks failed|failed (pre|post)-\w+|Job Failed/);
    }
    return code === 0;
  };
  return {
    release: (cluster, name, chart, values) =>
      succeeds(
        cluster,
        ["upgrade", "--install", name, chart, "-f-", ...flags],
        JSON.stringify(values),
      ),
    uninstall: (cluster, name) => succeeds(cluster, ["uninstall", name]),
  };
}

const reportsSuccess = (work) =>
  work.then(() => true, (error) => error instanceof ReportError ? false : Promise.reject(error));

export const keelson: Tool = {
  release: async (cluster, name, chart, values) =>
    reportsSuccess(release(cluster, name, await loadChart(cluster, name, chart, { values }))),
  uninstall: (cluster, name) => reportsSuccess(removeSet(cluster, name)),
};

/** `cluster` is in an empty namespace. The release is called `shop`. */
export async function recordLife(
  cluster: Cluster,
  tool: Tool,
  steps = LIFE,
): Promise<Record<string, StepRecord>> {
  const records = {};
  let first;
  for (const [step, values] of Object.entries(steps)) {
    const stopWatching = await watchEvents(cluster);
    const succeeded = values
      ? await tool.release(cluster, "shop", HOOKS_CHART, values)
      : await tool.uninstall(cluster, "shop");
    const events = await stopWatching();
    const kind = [...Object.keys(COLLECTIONS), "Deployment"].join();
    const left = (await list(cluster, { kind, labelSelector })).map(nameOf).sort();
    const password = (await get(cluster, "secret/password"))?.data.password;
    first ??= password;
    records[step] = {
      succeeded,
      events,
      left,
      ...password && { keptPassword: password === first },
    };
  }
  return records;
}

/** Watches all along, since the server can replay only the last minute or so. */
async function watchEvents(cluster: Cluster): Promise<() => Promise<string[]>> {
  const { body } = await cluster.request(`/api/v1/namespaces/${cluster.namespace}/configmaps`);
  const query = { watch: true, resourceVersion: body.metadata.resourceVersion, labelSelector };
  const stop = new AbortController();
  const texts = Object.values(COLLECTIONS).map(async (collection) => {
    const path = collection.replace("*", cluster.namespace);
    let text = "";
    try {
      for await (const line of cluster.stream(path, { query, signal: stop.signal })) text += line;
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    }
    return text;
  });
  return async () => {
    await sleep(2000);
    stop.abort();
    return eventsIn((await Promise.all(texts)).join(""));
  };
}

/** Of the hooks, and of `settings`, which stands for the ordinary objects. */
function eventsIn(text: string): string[] {
  const ended = new Set();
  return text.split("\n").filter(Boolean).map((line) => JSON.parse(line))
    // One etcd holds every kind, so these numbers give one order.
    .sort((a, b) => a.object.metadata.resourceVersion - b.object.metadata.resourceVersion)
    .flatMap(({ type, object }) => {
      assert.notEqual(type, "ERROR", object.message);
      const { metadata: { name, uid, annotations, deletionTimestamp }, status } = object;
      if (!annotations?.["helm.sh/hook"] && name !== "settings") return [];
      if (type !== "MODIFIED") return `${type === "ADDED" ? "+" : "-"}${nameOf(object)}`;
      if (!status) return `~${nameOf(object)}`;
      const failed = status.failed || status.phase === "Failed";
      const isOver = failed || status.succeeded || status.phase === "Succeeded";
      if (!isOver || deletionTimestamp || ended.has(uid)) return [];
      ended.add(uid);
      return `${nameOf(object)} ${failed ? "failed" : "succeeded"}`;
    });
}
