import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { AGGREGATED } from "../cluster/catalog.ts";
import type { Cluster, RequestOptions } from "../cluster/cluster.ts";
import { isUnserved } from "../cluster/read.ts";
import type { Resource } from "../cluster/resource.ts";
import type { Deadline } from "../core/deadline.ts";
import { ApiError, hasStatus, type KeelsonError } from "../core/errors.ts";
import { stringifyJson } from "../core/json.ts";
import type { Fields } from "../core/object.ts";
import { secretsOf } from "../core/secrets.ts";

/** Lets Helm read through the connection, so that it needs no credentials and can write nothing. */
export interface Relay {
  /** On loopback, with a random path that keeps the machine's other users out. */
  url: string;
  /** Kinds to show as served, since Helm installs a chart's `crds/` before it renders. */
  coming: readonly Resource[];
  /** The values of the Secrets that Helm has read. */
  secrets: string[][];
}

/** It ends with `call`, and ends `call` if the connection fails. */
export async function startRelay(
  cluster: Cluster,
  call: Deadline,
  reading: RequestOptions,
): Promise<Relay> {
  const prefix = `/${crypto.randomUUID()}`;
  // Helm repeats all of discovery for each object whose kind it does not find.
  const answers = new Map<string, Promise<{ body: Fields }>>();
  const read = async (path: string): Promise<Fields> => {
    const [route = ""] = path.split("?");
    const coming = relay.coming.filter(({ apiVersion }) => route === `/apis/${apiVersion}`);
    // This form tells of all groups at once, but kinds are added only to the older one.
    const accept = /^\/apis?$/.test(route) && relay.coming.length === 0 ? AGGREGATED : undefined;
    const key = `${path} ${accept}`;
    const answer = answers.get(key) ?? cluster.request(path, { ...reading, accept });
    answers.set(key, answer);
    const body: Fields = await answer.then(({ body }) => structuredClone(body), (error) => {
      if (coming.length === 0 || !hasStatus(error, 404)) throw error;
      return { kind: "APIResourceList", groupVersion: coming[0]!.apiVersion };
    });
    for (const { plural: name, kind, namespaced } of coming) {
      (body.resources ??= []).push({ name, kind, namespaced, verbs: ["get", "list"] });
    }
    for (const kind of route === "/apis" ? relay.coming : []) addVersion(body.groups, kind);
    const type = { apiVersion: body.apiVersion, kind: body.kind?.replace(/List$/, "") };
    for (const item of body.items ?? [body]) relay.secrets.push(secretsOf({ ...item, ...type }));
    return body;
  };
  const server = createServer(async ({ method, url = "" }, reply) => {
    if (method !== "GET" || !url.startsWith(`${prefix}/`)) return void reply.writeHead(403).end();
    const path = url.slice(prefix.length);
    const body = await read(path).catch((error: KeelsonError) => {
      // A gateway's 404 must not tell a chart that its password is gone.
      const isRefusal = error instanceof ApiError && error.status !== 401 &&
        !(isUnserved(error) && path.startsWith("/api/"));
      if (!isRefusal) call.abort(error);
      const { message, reason, status } = error as ApiError;
      reply.statusCode = isRefusal ? status : 502;
      return { apiVersion: "v1", kind: "Status", status: "Failure", code: status, reason, message };
    });
    const type = AGGREGATED.split(",")[body.kind === "APIGroupDiscoveryList" ? 0 : 1]!;
    reply.setHeader("content-type", type).end(stringifyJson(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  call.signal.addEventListener("abort", () => server.close());
  const { port } = server.address() as AddressInfo;
  const relay: Relay = { url: `http://127.0.0.1:${port}${prefix}`, coming: [], secrets: [] };
  return relay;
}

function addVersion(groups: Fields[], { apiVersion: groupVersion }: Resource): void {
  const [name, version] = groupVersion.split("/");
  if (!groups.some((group) => group.name === name)) groups.push({ name, versions: [] });
  const { versions } = groups.find((group) => group.name === name)!;
  if (!versions.some((one: Fields) => one.version === version)) {
    versions.push({ groupVersion, version });
  }
}
