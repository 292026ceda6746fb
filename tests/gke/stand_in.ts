// GKE's node pools, Compute's instance groups, Google's token endpoint and a machine's metadata
// server, on loopback. With the conformance data, every exchange is checked against the API.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync, verify } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { connectGke } from "../../lib/gke/mod.ts";
import { shortBackoffs } from "../support/clock.ts";
import { hasConformanceData } from "../support/conformance.ts";
import { apiDescription, exchangeViolations } from "./api_description.ts";
import { faultOf, onTheWire, stamps, update, withDefaults } from "./stand_in_pools.ts";

let keys;

export function serviceAccountKey() {
  keys ??= generateKeyPairSync("rsa", { modulusLength: 2048 });
  const private_key = keys.privateKey.export({ type: "pkcs8", format: "pem" });
  return { type: "service_account", client_email: "deployer@demo.example", private_key };
}

export function refusal(code, status, message = "Refused.", details?) {
  return { status: code, reply: { error: { code, message, status, details } } };
}

export async function startGke(location = "us-central1-a") {
  const standIn = new StandIn(location);
  await once(standIn.server.listen(0, "127.0.0.1"), "listening");
  return standIn;
}

const TYPES = {
  create: "CREATE_NODE_POOL",
  delete: "DELETE_NODE_POOL",
  update: "UPGRADE_NODES",
  setSize: "SET_NODE_POOL_SIZE",
  setAutoscaling: "UPDATE_CLUSTER",
  setManagement: "SET_NODE_POOL_MANAGEMENT",
};

class StandIn {
  // A run that times out may hang up in the middle of a request.
  server = createServer((request, response) =>
    this.#serve(request, response).catch((error) => assert.ifError(request.aborted ? null : error))
  );
  pools = new Map();
  /** Target sizes by the name of the instance group. */
  groups = new Map();
  operations = [];
  exchanges = [];
  tokens = new Set(["ready-made-token"]);
  /** While set, operations stay unfinished. Otherwise one finishes when it is first polled. */
  held = false;
  /** Replaces the effect of the next operation, and returns fields to add to it. */
  outcome;
  /** Awaited before an operation's state is answered, so that a test can add and remove Nodes. */
  afterOperation;
  #hash = crypto.randomUUID().slice(0, 8);
  #faults = [];
  #effects = new Map();
  #backoffs = shortBackoffs();

  constructor(readonly location) {}

  get url() {
    return `http://127.0.0.1:${this.server.address().port}`;
  }

  get options() {
    const { url, location } = this;
    const endpoints = { container: url, compute: url, token: `${url}/token` };
    const credentials = { accessToken: "ready-made-token" };
    return { project: "demo", location, cluster: "main", endpoints, credentials };
  }

  get flags() {
    const endpoints = Object.entries(this.options.endpoints)
      .map(([name, url]) => `--${name}-endpoint=${url}`);
    return ["--project=demo", `--location=${this.location}`, "--cluster=main", ...endpoints];
  }

  /** The names of the writes received, refused ones too. */
  get writes() {
    return this.exchanges.map(({ call }) => call).filter((call) => call in TYPES);
  }

  connect(options = {}) {
    return connectGke({ ...this.options, ...options });
  }

  received(call) {
    return this.exchanges.filter((exchange) => exchange.call === call);
  }

  /** Answers `call` with `fault`, or with what it returns when handed the usual handler. */
  inject(call, fault, times = 1) {
    this.#faults.push({ call, fault, times });
  }

  /** Puts a pool in place, with no operation. */
  seed(given) {
    const isZonal = /-[a-z]$/.test(this.location);
    const zones = isZonal ? [this.location] : ["a", "b", "c"].map((z) => `${this.location}-${z}`);
    const pool = { status: "RUNNING", ...withDefaults(given, zones) };
    pool.selfLink = this.#link(`clusters/main/nodePools/${pool.name}`);
    this.pools.set(pool.name, pool);
    this.resize(pool, pool.initialNodeCount ?? 0);
    return pool;
  }

  sizes(name) {
    return this.pools.get(name).locations.map((zone) => this.groups.get(`gke-${name}-${zone}`));
  }

  baseInstanceName(group) {
    return `${group}-${this.#hash}`;
  }

  resize(pool, size) {
    pool.instanceGroupUrls = pool.locations.map((zone) => {
      const group = `gke-${pool.name}-${zone}`;
      this.groups.set(group, size);
      return `${this.url}/elsewhere/projects/demo/zones/${zone}/instanceGroupManagers/${group}`;
    });
  }

  /** Begins an operation on a pool, which `effect` completes. */
  begin(call, pool, effect = () => {}) {
    const name = `operation-17000-${this.operations.length}a`;
    const operation = {
      name,
      operationType: TYPES[call],
      status: "RUNNING",
      progress: { metrics: [{ name: "NODES_TOTAL", intValue: "3" }] },
      selfLink: this.#link(`operations/${name}`),
      targetLink: this.#link(`clusters/main/nodePools/${pool}`),
    };
    this.operations.push(operation);
    this.#effects.set(name, effect);
    return operation;
  }

  finish(operation) {
    if (operation.status === "DONE") return;
    const effect = this.#effects.get(operation.name);
    const pool = this.pools.get(operation.targetLink.split("/").at(-1));
    if (pool) Object.assign(pool, { status: "RUNNING", ...stamps() });
    if (this.outcome) Object.assign(operation, this.outcome(pool, effect));
    else effect();
    this.outcome = undefined;
    operation.status = "DONE";
  }

  async [Symbol.asyncDispose]() {
    this.#backoffs[Symbol.dispose]();
    this.server.closeAllConnections();
    await once(this.server.close(), "close");
    assert.deepEqual(this.received("unknown"), []);
    if (!hasConformanceData) return;
    const api = await apiDescription();
    const toGke = this.exchanges.filter(({ path }) => path.startsWith("/v1/"));
    assert.deepEqual(toGke.flatMap((exchange) => exchangeViolations(api, exchange)), []);
  }

  // Links lead to a path that is not served, so following one fails the test.
  #link(path) {
    return `${this.url}/elsewhere/projects/1234/zones/${this.location}/${path}`;
  }

  async #serve(request, response) {
    const { method, headers } = request;
    const { pathname: path, searchParams: query } = new URL(request.url, this.url);
    const raw = await text(request);
    const form = path === "/token" ? new URLSearchParams(raw) : undefined;
    const body = raw && !form ? JSON.parse(raw) : undefined;
    const exchange = { method, path, query, headers, form, body, ...route(method, path) };
    this.exchanges.push(exchange);
    const usual = () => this.#answer(exchange);
    const { fault = usual } =
      this.#faults.find((fault) => fault.call === exchange.call && fault.times-- > 0) ?? {};
    const answer = typeof fault === "function" ? fault(usual) : fault;
    if (exchange.call === "operation") await this.afterOperation?.();
    if (answer === "drop") return request.socket.destroy();
    exchange.status = answer.status ?? 200;
    exchange.reply = onTheWire(answer.reply ?? {});
    response.writeHead(exchange.status, { "content-type": "application/json", ...answer.headers });
    response.end(JSON.stringify(exchange.reply));
  }

  #answer(exchange) {
    const { call, name, cluster, headers, body } = exchange;
    if (call === "token" || call === "metadata") return this.#issueToken(exchange);
    if (!this.tokens.has(headers.authorization?.replace("Bearer ", ""))) {
      return refusal(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.");
    }
    const missing = refusal(404, "NOT_FOUND", `Not found: ${exchange.path}.`);
    if (call === "unknown" || (cluster && cluster !== "main")) return missing;
    if (call === "list") return { reply: { nodePools: [...this.pools.values()] } };
    if (call === "operations") return { reply: { operations: this.operations } };
    if (call === "group") {
      return this.groups.has(name)
        ? {
          reply: {
            name,
            targetSize: this.groups.get(name),
            baseInstanceName: this.baseInstanceName(name),
          },
        }
        : missing;
    }
    if (call === "operation") {
      const operation = this.operations.find((operation) => operation.name === name);
      if (operation && !this.held) this.finish(operation);
      return operation ? { reply: operation } : missing;
    }
    const pool = this.pools.get(name ?? body.nodePool.name);
    if (call === "create" && pool) return refusal(409, "ALREADY_EXISTS", "Already exists.");
    if (call !== "create" && !pool) return missing;
    return call === "get" ? { reply: pool } : this.#write(call, pool, structuredClone(body));
  }

  #write(call, pool, body) {
    const running = this.operations.find(({ status }) => status !== "DONE");
    if (running) {
      const message = `Cluster is running incompatible operation ${running.name}.`;
      return refusal(400, "FAILED_PRECONDITION", message);
    }
    if (faultOf(body)) return refusal(400, "INVALID_ARGUMENT", faultOf(body));
    if (call === "update") {
      const fields = Object.keys(body).filter((field) => field !== "etag");
      if (body.etag !== pool.etag) return refusal(409, "ABORTED", "Stale etag.");
      if (fields.length === 0 || (body.locations && fields.length > 1)) {
        return refusal(400, "INVALID_ARGUMENT", "Give one change.");
      }
    }
    if (call === "create") pool = this.seed(body.nodePool);
    // Not every operation shows in the pool's status.
    pool.status = { create: "PROVISIONING", delete: "STOPPING", update: "RECONCILING" }[call] ??
      pool.status;
    const reply = this.begin(call, pool.name, () => {
      if (call === "delete") this.pools.delete(pool.name);
      else if (call === "setSize") this.resize(pool, body.nodeCount);
      else if (call === "update") {
        const [size] = this.sizes(pool.name);
        update(pool, body);
        if (body.locations) this.resize(pool, size);
      } else if (call !== "create") Object.assign(pool, body);
    });
    return { reply };
  }

  #issueToken({ call, form, headers }) {
    const [head, claims, signature = ""] = form?.get("assertion")?.split(".") ?? [];
    const signed = Buffer.from(`${head}.${claims}`);
    const isProven = call === "metadata"
      ? headers["metadata-flavor"] === "Google"
      : form.get("refresh_token") === "a-refresh-token" ||
        verify("sha256", signed, keys.publicKey, Buffer.from(signature, "base64url"));
    if (!isProven) {
      return {
        status: 400,
        reply: { error: "invalid_grant", error_description: "Bad signature." },
      };
    }
    const access_token = `issued-${crypto.randomUUID()}`;
    this.tokens.add(access_token);
    const reply = { access_token, expires_in: 3600, token_type: "Bearer" };
    return { reply, headers: { "metadata-flavor": "Google" } };
  }
}

const POOLS = "/v1/projects/demo/locations/[^/]+/clusters/(?<cluster>[^/]+)/nodePools";
const OPERATIONS = "/v1/projects/demo/locations/[^/]+/operations";
const NAME = "(?<name>[^/:]+)";
const ROUTES = {
  list: `GET ${POOLS}`,
  create: `POST ${POOLS}`,
  get: `GET ${POOLS}/${NAME}`,
  update: `PUT ${POOLS}/${NAME}`,
  delete: `DELETE ${POOLS}/${NAME}`,
  setSize: `POST ${POOLS}/${NAME}:setSize`,
  setAutoscaling: `POST ${POOLS}/${NAME}:setAutoscaling`,
  setManagement: `POST ${POOLS}/${NAME}:setManagement`,
  operations: `GET ${OPERATIONS}`,
  operation: `GET ${OPERATIONS}/${NAME}`,
  group: `GET /compute/v1/projects/demo/zones/[^/]+/instanceGroupManagers/${NAME}`,
  token: "POST /token",
  metadata: `GET /computeMetadata/v1/instance/service-accounts/${NAME}/token`,
};

function route(method, path) {
  for (const [call, pattern] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${pattern}$`).exec(`${method} ${path}`);
    if (match) return { call, ...match.groups };
  }
  return { call: "unknown" };
}
