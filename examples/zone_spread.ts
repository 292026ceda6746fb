// What OpenShift 3.11's Zone priority does on today's kube-scheduler. It starts two sandboxes in
// turn, and needs no cluster: deno run -A examples/zone_spread.ts
import { apply, connect, convertSchedulerPolicy, list, schedulerPolicy } from "@keelson/keelson";
import { Pod, Service } from "@keelson/keelson/kinds";
import { startSandbox } from "@keelson/keelson/sandbox";

// Zone a has four nodes, and zones b and c one each.
const nodes = ["a1", "a2", "a3", "a4", "b1", "c1"].map((name) => ({
  name,
  labels: { zone: name.charAt(0) },
  allocatable: { cpu: 4, memory: "8Gi", pods: 110 },
}));

const labels = { app: "web" };
const service = Service({
  metadata: { name: "web" },
  spec: { selector: labels, ports: [{ port: 80 }] },
});
const resources = { requests: { cpu: "100m", memory: "128Mi" } };
const pods = Array.from({ length: 12 }, (_, i) =>
  Pod({
    metadata: { name: `web-${i + 1}`, labels },
    spec: { containers: [{ name: "web", image: "nginx:1.28", resources }] },
  }));

console.log("A Service's 12 pods in zones a / b / c, which have 4, 1 and 1 nodes");
console.log(`Zones off: ${(await podsPerZone({ zonesEnabled: false })).join(" / ")}`);
console.log(`Zones on:  ${(await podsPerZone({ zonesEnabled: true })).join(" / ")}`);

async function podsPerZone({ zonesEnabled }: { zonesEnabled: boolean }): Promise<number[]> {
  const policy = schedulerPolicy({ deploymentType: "origin", version: "3.11", zonesEnabled });
  const { config } = convertSchedulerPolicy(policy, { drop: ["Region"] });
  await using sandbox = await startSandbox({ nodes, schedulerConfig: config });
  await using cluster = await connect({ kubeconfig: sandbox.kubeconfig });

  // The scheduler spreads bare pods only once it knows the Service that selects them.
  await apply(cluster, service);
  for (const pod of pods) await apply(cluster, pod, { wait: true });

  const placed = await list(cluster, Pod.where({ labelSelector: labels }));
  return ["a", "b", "c"].map((zone) =>
    placed.filter((pod) => pod.spec.nodeName?.startsWith(zone)).length
  );
}
