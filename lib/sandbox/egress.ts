// Manifests name addresses that the control plane then dials, and on a user's network those can
// be real. Two dead ends keep every such connection on this machine.

/**
 * For the API server's connections into the cluster: Services, pods and kubelets. They go to a
 * socket that does not exist, whose name explains the error that quotes it.
 */
export const EGRESS_CONFIG = {
  apiVersion: "apiserver.k8s.io/v1beta1",
  kind: "EgressSelectorConfiguration",
  egressSelections: [{
    name: "cluster",
    connection: {
      proxyProtocol: "HTTPConnect",
      transport: { uds: { udsName: "the-sandbox-reaches-no-service-pod-or-kubelet" } },
    },
  }],
};

// Nothing can listen on port 0.
const DEAD_PROXY = "http://127.0.0.1:0";

/**
 * For URLs, such as a webhook's or a scheduler extender's. Go dials `localhost` and loopback
 * addresses directly, and hands every other host to the proxy without looking it up.
 */
export const EGRESS_ENV = { HTTP_PROXY: DEAD_PROXY, HTTPS_PROXY: DEAD_PROXY };
