import type { Cluster } from "../cluster/cluster.ts";

/** The same connection with some members replaced. Disposing of a view leaves it open. */
export function viewOf(cluster: Cluster, replaced: Partial<Cluster>): Cluster {
  return {
    server: cluster.server,
    namespace: cluster.namespace,
    signal: cluster.signal,
    onEvent: cluster.onEvent,
    request: (path, options) => cluster.request(path, options),
    stream: (path, options) => cluster.stream(path, options),
    kubeConfig: () => cluster.kubeConfig(),
    [Symbol.dispose]() {},
    async [Symbol.asyncDispose]() {},
    ...replaced,
  };
}

/** A view that still works once the connection has been stopped or has timed out. */
export function detached(cluster: Cluster): Cluster {
  return viewOf(cluster, {
    signal: new AbortController().signal,
    request: (path, options) => cluster.request(path, { ...options, detached: true }),
    stream: (path, options) => cluster.stream(path, { ...options, detached: true }),
  });
}
