// Offline validation beside the server's dry run, with Gateway API's own CRD and its CEL rules.
import assert from "node:assert/strict";
import { apply, type Manifest, pullSchemas, saveSchemas } from "../../mod.ts";
import { hasConformanceData, readData } from "../support/conformance.ts";
import { eventually } from "../support/eventually.ts";
import { runKeelson } from "../support/process.ts";
import { tempFolder } from "../support/temp.ts";
import { inTurns } from "./rig.ts";
import { type Benchmarks, within } from "./rows.ts";

const apiVersion = "gateway.networking.k8s.io/v1";

function httpRoute(name: string): Manifest {
  const rule = (value: string) => ({
    matches: [{ path: { value }, headers: [{ name: "tier", value: "gold" }] }],
    filters: [{ type: "URLRewrite", urlRewrite: { hostname: "internal.example.com" } }],
    backendRefs: [{ name, port: 80 }],
    timeouts: { request: "10s", backendRequest: "2s" },
  });
  const rules = [rule(`/${name}`), rule(`/${name}/api`)];
  const spec = { parentRefs: [{ name: "edge" }], hostnames: ["shop.example.com"], rules };
  return { apiVersion, kind: "HTTPRoute", metadata: { name }, spec };
}

const timed = (work: () => Promise<void>) => async () => {
  const started = performance.now();
  await work();
  return performance.now() - started;
};

export const VALIDATION: Benchmarks = {
  async validate(rig) {
    if (!hasConformanceData) return [];
    const { sandbox } = rig;
    const { crds } = JSON.parse(await readData("cel/cases.json.gz"));
    const crd = crds.find(({ spec }: Manifest) => spec.names.kind === "HTTPRoute");
    await apply(sandbox.cluster, crd, { wait: true });
    using folder = tempFolder();
    const saved = folder.join("schemas.json");
    await eventually(async () => {
      const schemas = await pullSchemas(sandbox.cluster);
      assert(schemas.kinds[apiVersion]?.HTTPRoute);
      await saveSchemas(saved, schemas);
    });
    const file = rig.write(Array.from({ length: 1000 }, (_, i) => httpRoute(`route-${i}`)));
    const times = await inTurns(
      3,
      timed(async () => {
        const { stderr } = await runKeelson(["validate", "-f", file, "--schemas", saved]);
        assert.equal(stderr, "Checked 1000 objects: 0 errors, 0 warnings\n");
      }),
      timed(async () => {
        const args = ["apply", "--server-side", "--dry-run=server", "-f", file];
        assert.equal((await sandbox.kubectl(args)).stdout.match(/server dry run/g)?.length, 1000);
      }),
    );
    return within("1,000 HTTPRoutes, validated offline", times, "kubectl's server dry run", 0.33);
  },
};
