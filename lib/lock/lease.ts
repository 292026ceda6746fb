import { hostname } from "node:os";
import type { Cluster } from "../cluster/cluster.ts";
import type { GuardedRequest } from "../cluster/connection.ts";
import { resourceOf } from "../cluster/definitions.ts";
import { provesAbsence, type ReadOptions } from "../cluster/read.ts";
import { collectionPath, type NamedScope, objectPath } from "../cluster/resource.ts";
import { clock } from "../core/clock.ts";
import { isGranted } from "../core/environment.ts";
import { ApiError, hasStatus } from "../core/errors.ts";
import type { Fields, KubeObject } from "../core/object.ts";

// Spelt out, so that a lock costs no discovery.
const LEASES = resourceOf("coordination.k8s.io/v1", "Lease", true);

/** The refusal of a write because the Lease is no longer as we saw it. */
type Conflict = ApiError;

/** One run's dealings with one Lease. Every write is guarded by the uid and version last seen. */
export class Lease {
  readonly scope: NamedScope;
  /** How long the holder trusts a renewal. The rest is for writes that are under way to land. */
  readonly renewDeadlineMs: number;
  readonly renewMs: number;
  readonly pollMs: number;
  /** Short enough that a renewal which hangs can be sent again in time. */
  readonly #attemptMs: number;
  readonly identity: string = newIdentity();
  /** The latest state seen, which is `undefined` if there is no Lease. */
  record?: KubeObject;
  /** When the last write that succeeded was sent, on the monotonic clock. */
  writtenAt = -Infinity;
  /** The version over which a write went unanswered, which is empty for a creation. */
  #doubted?: string;
  readonly #cluster: Cluster;

  /** The periods have client-go's proportions: 10 s and 2 s where others wait for 15 s. */
  constructor(cluster: Cluster, namespace: string, name: string, readonly durationMs: number) {
    this.#cluster = cluster;
    this.scope = { resource: LEASES, namespace, name };
    this.renewDeadlineMs = durationMs * 2 / 3;
    this.renewMs = durationMs * 2 / 15;
    this.pollMs = Math.min(this.renewMs / 4, 2000);
    this.#attemptMs = durationMs / 3;
  }

  /** `the lock shop/nightly`. */
  get title(): string {
    return `the lock ${this.scope.namespace}/${this.scope.name}`;
  }

  /** Empty when the lock is free. */
  get holder(): string {
    return this.record?.spec?.holderIdentity ?? "";
  }

  get isOurs(): boolean {
    return this.holder === this.identity;
  }

  /** Whether a write has gone unanswered, so that the Lease may name us without our knowing. */
  get inDoubt(): boolean {
    return this.#doubted !== undefined;
  }

  /** Whether that write could still arrive and succeed, as nothing has been written since. */
  get mayBecomeOurs(): boolean {
    return this.#doubted === this.#version;
  }

  get #version(): string {
    return this.record?.metadata.resourceVersion ?? "";
  }

  async read(options: ReadOptions): Promise<void> {
    const timeout = this.isOurs ? this.#attemptMs : undefined;
    this.record = await this.#cluster.request(objectPath(this.scope), { ...options, timeout })
      .then(
        ({ body }) => body,
        (error) => provesAbsence(error) ? undefined : Promise.reject(error),
      );
  }

  take(options: ReadOptions): Promise<Conflict | undefined> {
    const before = this.record?.spec?.leaseTransitions ?? 0;
    const now = microTime();
    return this.#write({
      holderIdentity: this.identity,
      leaseDurationSeconds: this.durationMs / 1000,
      acquireTime: now,
      renewTime: now,
      leaseTransitions: this.record && !this.isOurs ? before + 1 : before,
    }, options);
  }

  renew(options: ReadOptions): Promise<Conflict | undefined> {
    return this.#write({ renewTime: microTime() }, options);
  }

  free(options: ReadOptions): Promise<Conflict | undefined> {
    return this.#write({ holderIdentity: "", renewTime: microTime() }, options);
  }

  async #write(changes: Fields, options: ReadOptions): Promise<Conflict | undefined> {
    const { record, scope } = this;
    const { apiVersion, kind } = LEASES;
    const base = record ?? { apiVersion, kind, metadata: { name: scope.name } };
    const version = this.#version;
    let sentAt = -Infinity;
    const request: GuardedRequest = {
      method: record ? "PUT" : "POST",
      body: { ...base, spec: { ...record?.spec, ...changes } },
      timeout: this.#attemptMs,
      retry: "repeatable",
      ...options,
      beforeSend: () => {
        if (sentAt > -Infinity) this.#doubted = version;
        sentAt = clock.now();
      },
    };
    const path = record ? objectPath(scope) : collectionPath(scope);
    try {
      this.record = (await this.#cluster.request(path, request)).body;
      this.writtenAt = sentAt;
      this.#doubted = undefined;
    } catch (error) {
      const wasRefused = error instanceof ApiError && error.status < 500;
      if (sentAt > -Infinity && !wasRefused) this.#doubted = version;
      // A resend may be refused because its first copy succeeded, by a quota for one.
      if (wasRefused && error.repeated) return error as Conflict;
      if (hasStatus(error, 409) || (record && provesAbsence(error))) return error as Conflict;
      throw error;
    }
  }
}

/** The server insists on six fractional digits. */
function microTime(): string {
  return new Date().toISOString().replace("Z", "000Z");
}

/** The host's name helps to find a holder, but is not worth a permission. */
function newIdentity(): string {
  const host = isGranted({ name: "sys", kind: "hostname" }) ? hostname() : "keelson";
  return `${host}_${globalThis.process.pid}_${crypto.randomUUID()}`;
}
