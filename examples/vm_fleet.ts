// Keeps three virtual machines defined and running. It needs a cluster with KubeVirt and CDI.
//   deno run -A examples/vm_fleet.ts [NAMESPACE]
import { apply, buildVm, startVm } from "@keelson/keelson";
import { script } from "@keelson/keelson/script";

// With this run strategy, a start or a stop leaves the spec alone, so an apply never undoes one.
const common = {
  image: "quay.io/containerdisks/fedora:42",
  runStrategy: "RerunOnFailure",
  labels: { fleet: "shop" },
} as const;

const fleet = [
  ...["web-1", "web-2"].map((name) =>
    buildVm({ ...common, name, memory: "1Gi", interfaces: [{ ports: [22, 80] }] })
  ),
  buildVm({ ...common, name: "db", memory: "4Gi", dataVolumes: [{ blank: true, size: "20Gi" }] }),
];

await script(async (cluster) => {
  const applied = await apply(cluster, fleet);
  const started = await startVm(cluster, fleet, { wait: true, timeout: "10m", stuckTimeout: "2m" });

  applied.results.forEach(({ ref, action, changed }, i) => {
    const outcome = !changed && started.results[i]?.changed ? "started" : action;
    console.log(`${outcome.padEnd(9)}  ${ref.name}`);
  });
  console.log(`${fleet.length} VMs are ready`);
}, { namespace: Deno.args[0] });
