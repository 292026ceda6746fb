import { type Cluster, type Fields, list, type Manifest } from "../../mod.ts";
import { configMap, deployment, secret, service } from "../support/objects.ts";

export const STRATEGIES = ["three-way", "server-side", "patch", "replace"] as const;

export function thing(name: string, spec: Fields = {}): Manifest {
  return { apiVersion: "example.com/v1", kind: "Thing", metadata: { name }, spec };
}

/** The objects of a namespace by `Kind/name`, without what every write or a controller changes. */
export async function snapshot(
  cluster: Cluster,
  kinds = "cm,secrets,svc,deploy",
): Promise<Record<string, Fields>> {
  const objects = (await list(cluster, kinds))
    .filter(({ metadata }) => metadata.name !== "kube-root-ca.crt");
  return Object.fromEntries(objects.map(({ status: _, ...object }) => {
    const { name, uid, labels, annotations: all = {} } = object.metadata;
    const { "deployment.kubernetes.io/revision": _revision, ...annotations } = all;
    return [`${object.kind}/${name}`, { ...object, metadata: { uid, labels, annotations } }];
  }));
}

/** A working release, and a next one that changes each object, adds one and drops another. */
export function releases(simulate?: string): [Manifest[], Manifest[]] {
  const web = (targetPort: number) => service("web", { ports: [{ port: 80, targetPort }] });
  return [[
    secret("login", { password: "first-password", user: "shop" }),
    configMap("settings", { mode: "safe", old: "1" }),
    web(8080),
    deployment("web"),
    configMap("dropped"),
  ], [
    secret("login", { password: "second-password", token: "second-token" }),
    configMap("settings", { mode: "fast", new: "1" }),
    web(9090),
    deployment("web", { image: "app:2", replicas: 2, simulate }),
    configMap("added"),
  ]];
}

/** Some of ten objects, each with some of its fields and list items, in some order. */
export function drawRelease(random: () => number): Manifest[] {
  const pick = (...items) => items[Math.floor(random() * items.length)];
  const some = (items) => items.filter(() => random() < 0.65);
  const mixed = (items) => pick(some(items), some(items).reverse());
  const map = () => Object.fromEntries(some(["a", "b", "c"]).map((key) => [key, pick("1", "2")]));
  const env = () => mixed(Object.entries(map())).map(([name, value]) => ({ name, value }));
  const port = (port) => ({ name: `p${port}`, port, targetPort: pick(8080, 9090) });
  const builders = [
    (name) => configMap(name, map()),
    (name) => secret(name, map()),
    (name) => service(name, { ports: [80, ...mixed([81, 82])].map(port) }),
    (name) => thing(name, { ...map(), nested: pick(undefined, map()), items: env() }),
    (name) => {
      const object = deployment(name, { replicas: pick(1, 2) });
      object.spec.strategy = pick(undefined, { rollingUpdate: { maxSurge: pick(1, 2) } });
      object.spec.template.spec.containers = ["main", ...mixed(["proxy", "logs"])]
        .map((name) => ({ name, image: pick("app:1", "app:2"), args: some(["-v"]), env: env() }));
      return object;
    },
  ];
  const drawn = some(builders.flatMap((build) => [build("a"), build("b")]));
  for (const { metadata } of drawn) Object.assign(metadata, pick({}, { labels: map() }));
  return [configMap("anchor"), ...drawn];
}
