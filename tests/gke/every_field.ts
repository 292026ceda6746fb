import { itemType, NODE_POOL } from "../../lib/gke/field_types.ts";

/** A pool that gives every field a value. Two values of `n` differ in nearly all of them. */
export function everyField(n: 1 | 2) {
  const sample = (type) => {
    if (itemType(type)) return [sample(itemType(type))];
    if (type instanceof Set) return [...type][Math.min(n, type.size - 1)];
    if (typeof type === "object") {
      const members = Object.entries(type).filter(([, member]) => member !== "output");
      return Object.fromEntries(members.map(([name, member]) => [name, sample(member)]));
    }
    const text = `text-${n}`;
    return { text, flag: n === 2, seconds: `${n}s`, map: { key: text }, float: n / 4 }[type] ?? n;
  };
  const pool = sample(NODE_POOL);
  const { config, networkConfig, upgradeSettings } = pool;
  const { swapConfig, customNodeInit: { initScript } } = config.linuxNodeConfig;
  const drop = (fields, names) => names.split(" ").forEach((name) => delete fields[name]);
  // Of the fields that rule each other out, each value of `n` has one.
  if (n === 1) {
    drop(swapConfig, "ephemeralLocalSsdProfile dedicatedLocalSsdProfile");
    drop(swapConfig.bootDiskProfile, "swapSizePercent");
    drop(initScript, "gcpSecretManagerSecretUri");
    drop(upgradeSettings, "maxSurge maxUnavailable");
    drop(upgradeSettings.blueGreenSettings, "autoscaledRolloutPolicy");
    drop(upgradeSettings.blueGreenSettings.standardRolloutPolicy, "batchNodeCount");
  } else {
    drop(swapConfig, "bootDiskProfile dedicatedLocalSsdProfile");
    drop(swapConfig.ephemeralLocalSsdProfile, "swapSizeGib");
    drop(initScript, "gcsUri gcsGeneration");
    drop(upgradeSettings, "blueGreenSettings");
  }
  drop(config, "preemptible");
  drop(networkConfig, "acceleratorNetworkProfile");
  Object.assign(config, { oauthScopes: ["cloud-platform"], imageType: `custom_${n}` });
  Object.assign(networkConfig, { createPodRange: true, podIpv4CidrBlock: `/2${n}` });
  return {
    ...pool,
    name: "web",
    version: `1.3${2 + n}`,
    locations: ["us-central1-a", "us-central1-b"].slice(0, n),
    autoscaling: n === 1 ? { totalMaxNodeCount: 4 } : { maxNodeCount: 2, locationPolicy: "ANY" },
  };
}
