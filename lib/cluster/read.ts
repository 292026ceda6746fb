import { ApiError, hasStatus } from "../core/errors.ts";
import type { KubeObject } from "../core/object.ts";
import { formatRef } from "../core/ref.ts";
import { retry } from "../core/retry.ts";
import type { Cluster, RequestOptions } from "./cluster.ts";
import { forgetDiscovery } from "./discovery.ts";
import {
  collectionPath,
  type NamedScope,
  objectPath,
  refOfScope,
  type Scope,
  selectorQuery,
} from "./resource.ts";

export type ReadOptions = Pick<RequestOptions, "signal" | "onEvent" | "retry" | "detached">;

export interface Page {
  items: KubeObject[];
  resourceVersion: string;
  /** Set when there is more. */
  next?: string;
  /** How much more, if the server knows. */
  remaining?: number;
}

export const PAGE_SIZE = 500;

/** A 404 that names no object is about the kind or the path, and proves nothing. */
export function provesAbsence(error: unknown): boolean {
  return hasStatus(error, 404) && error.objectName !== undefined;
}

export function isUnserved(error: unknown): boolean {
  return hasStatus(error, 404) && !provesAbsence(error);
}

/** Throws a 404 for a missing object, and for a namesake of the one with the scope's uid. */
export async function readExisting(
  cluster: Cluster,
  scope: NamedScope,
  { signal, onEvent, retry, detached }: ReadOptions = {},
  subresource?: string,
): Promise<KubeObject> {
  const path = objectPath(scope, subresource);
  const { body } = await cluster.request(path, { signal, onEvent, retry, detached });
  if (!scope.uid || body.metadata.uid === scope.uid) return body;
  throw new ApiError(
    `The ${formatRef(refOfScope(scope))} that was read is gone, and another has its name: ` +
      "read it again, or give only its name",
    { status: 404, reason: "NotFound", objectName: scope.name },
  );
}

export async function readObject(
  cluster: Cluster,
  scope: NamedScope,
  options: ReadOptions = {},
): Promise<KubeObject | undefined> {
  try {
    return await readExisting(cluster, scope, options);
  } catch (error) {
    if (provesAbsence(error)) return undefined;
    if (isUnserved(error)) forgetDiscovery(cluster);
    throw error;
  }
}

export async function readPage(
  cluster: Cluster,
  scope: Scope,
  { limit, next }: { limit: number; next?: string },
  { signal, onEvent, retry, detached }: ReadOptions = {},
): Promise<Page> {
  const query = { ...selectorQuery(scope), limit, continue: next };
  const options = { query, signal, onEvent, retry, detached };
  const { body: { items, metadata } } = await cluster.request(collectionPath(scope), options);
  const { apiVersion, kind } = scope.resource;
  return {
    // Items of built-in kinds come without their type.
    items: (items ?? []).map((item: object) => ({ apiVersion, kind, ...item })),
    resourceVersion: metadata?.resourceVersion,
    next: metadata?.continue || undefined,
    remaining: metadata?.remainingItemCount,
  };
}

/** One consistent snapshot. It starts again if the snapshot expires between pages. */
export function readList(
  cluster: Cluster,
  scope: Scope,
  options: ReadOptions = {},
): Promise<Pick<Page, "items" | "resourceVersion">> {
  const readAllPages = async (): Promise<Page> => {
    const items: KubeObject[] = [];
    let page: Page | undefined;
    do {
      page = await readPage(cluster, scope, { limit: PAGE_SIZE, next: page?.next }, options);
      for (const item of page.items) items.push(item);
    } while (page.next);
    return { items, resourceVersion: page.resourceVersion };
  };
  return retry(readAllPages, [{ matches: (error) => hasStatus(error, 410), attempts: 3 }], options);
}
