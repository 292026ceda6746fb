// Custom resources with defaults in their lists, and objects near the server's limit.
import { randomBytes } from "node:crypto";
import { apply, connect, loadManifests, type Manifest } from "../../mod.ts";
import { configMap, crd } from "../support/objects.ts";
import { startProxy } from "../support/proxy.ts";
import { inTurns, type Rig, type Tool } from "./rig.ts";
import { type Benchmarks, faster, type Row } from "./rows.ts";

const script = "tests/bench/apply_script.ts";

const text = (fallback?: string) => ({ type: "string", default: fallback });
const map = (properties: object) => ({ type: "object", properties });
const list = (properties: object) => ({ type: "array", items: map(properties) });

/** The part of an HTTPRoute that most manifests use, with its defaults. */
const ROUTE_CRD = crd("Route", "bench.example.com", {
  schema: {
    openAPIV3Schema: map({
      spec: map({
        parentRefs: list({ name: text(), group: text("example.com"), kind: text("Gateway") }),
        rules: list({
          matches: list({ path: map({ type: text("PathPrefix"), value: text("/") }) }),
          backendRefs: list({
            name: text(),
            kind: text("Service"),
            port: { type: "integer" },
            weight: { type: "integer", default: 1 },
          }),
        }),
      }),
    }),
  },
});

function route(name: string): Manifest {
  const rules = [{ matches: [{ path: { value: `/${name}` } }], backendRefs: [{ name, port: 80 }] }];
  return {
    apiVersion: "bench.example.com/v1",
    kind: "Route",
    metadata: { name },
    spec: { parentRefs: [{ name: "edge" }], rules },
  };
}

/** Repeats 1,000 custom resources: the times of a script and of kubectl, and the script's writes. */
async function repeatCustomResources(rig: Rig): Promise<Row[]> {
  await apply(rig.sandbox.cluster, ROUTE_CRD, { wait: true });
  const file = rig.write(Array.from({ length: 1000 }, (_, i) => route(`route-${i}`)));
  const namespaces = { keelson: await rig.namespace(), kubectl: await rig.namespace() };
  const run = async (tool: Tool, summary = "1000 unchanged") =>
    (await rig.apply(tool, file, namespaces[tool], { script, summary })).ms;
  await run("keelson", "1000 created");
  await run("kubectl");
  const times = await inTurns(5, () => run("keelson"), () => run("kubectl"));

  await using proxy = await startProxy(rig.sandbox);
  using cluster = await connect({ kubeconfig: proxy.kubeconfig, namespace: namespaces.keelson });
  await apply(cluster, await loadManifests(file));
  const writes = proxy.requests.filter(({ method }) => method !== "GET").length;
  return [
    faster("1,000 custom resources, unchanged, from a script", times),
    {
      work: "The same, writes",
      keelson: `${writes}`,
      beside: "",
      result: "",
      target: "0",
      met: writes === 0,
    },
  ];
}

/** The peak memory in MiB of a script that creates, repeats and then changes 60 objects of 1 MB. */
async function peaksOfLargeObjects(rig: Rig): Promise<Row[]> {
  const megabyte = () => randomBytes(740_000).toString("base64").replace(/.{76}/g, "$&\n");
  const version = () =>
    rig.write(
      Array.from({ length: 60 }, (_, i) => configMap(`large-settings-${i}`, { blob: megabyte() })),
    );
  const [namespace, first] = [await rig.namespace(), version()];
  const peakOf = async (file: string, action: string, most = 400) => {
    const { stderr } = await rig.apply("keelson", file, namespace, {
      script,
      summary: `60 ${action}`,
    });
    const peak = Math.round(Number(stderr.trim().split("\n").at(-1)) / 1024);
    const work = `60 objects of 1 MB, ${action}, peak memory`;
    return {
      work,
      keelson: `${peak} MiB`,
      beside: "",
      result: "",
      target: `under ${most} MiB`,
      met: peak < most,
    };
  };
  return [
    await peakOf(first, "created"),
    await peakOf(first, "unchanged"),
    // The report holds both versions for its diffs. This is the limit of a built CronJob.
    await peakOf(version(), "updated", 512),
  ];
}

export const CUSTOM_AND_LARGE: Benchmarks = {
  custom: repeatCustomResources,
  large: peaksOfLargeObjects,
};
