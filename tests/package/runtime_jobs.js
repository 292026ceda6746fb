// Jobs for any runtime, named by the argument. Node 22 has no `using`, and none of them disposes of
// its connection, which must not keep the process alive.
import assert from "node:assert/strict";
import process from "node:process";
import * as keelson from "@keelson/keelson";
import { ConfigMap, Deployment } from "@keelson/keelson/kinds";

const { apply, connect, formatReport, get, loadManifests, update, watch, withLock } = keelson;
const cluster = await connect({ namespace: "shop", handleSignals: true });
const flags = ConfigMap({ metadata: { name: "flags" }, data: { checkout: "on" } });

const JOBS = {
  async deploy() {
    const objects = [flags, ...await loadManifests("deploy/")];
    const options = { wait: true, prune: "shop" };
    const run = await withLock(cluster, "shop", ({ cluster }) => apply(cluster, objects, options));
    assert.equal((await get(cluster, Deployment.named("web"))).status.availableReplicas, 2);
    console.log(run.value.changed ? "deployed" : "already up to date");
  },

  async follow() {
    await apply(cluster, flags);
    for await (const { object } of watch(cluster, "cm/flags")) {
      if (object.data.checkout === "é") break;
      const report = await update(cluster, "cm/flags", ({ data }) => void (data.checkout = "é"));
      console.log(await formatReport(report, { diff: true }));
    }
  },

  async stop() {
    const work = ({ cluster }) => {
      process.kill(process.pid, "SIGTERM");
      return keelson.waitFor(cluster, "cm/never");
    };
    await withLock(cluster, "stop", work).catch((error) => console.log(error.name));
  },

  async exec(server) {
    const other = await connect({ server, namespace: "shop" });
    console.log((await keelson.exec(other, "a", ["cat"])).stdout);
  },

  async post() {
    // The write then finds an open connection, on which some runtimes would send it again.
    await cluster.request("/version");
    const body = { metadata: { generateName: "once-" } };
    await cluster.request("/api/v1/namespaces/shop/configmaps", { method: "POST", body });
  },
};

const [name, ...args] = process.argv.slice(2);
await JOBS[name](...args);
