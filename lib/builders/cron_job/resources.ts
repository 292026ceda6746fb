/** What a rule needs to know of a kind, where there is no cluster to ask. */
export interface KnownResource {
  group: string;
  plural: string;
  namespaced: boolean;
  /** The plural, the singular and any short names. */
  names: string[];
}

// By group: each kind in lower case, with its short names after colons. Some, such as `signer`,
// exist only in rules.
const NAMESPACED = {
  "": `binding configmap:cm endpoints:ep event:ev limitrange:limits persistentvolumeclaim:pvc pod:po
    podtemplate replicationcontroller:rc resourcequota:quota secret serviceaccount:sa service:svc`,
  "apps": "controllerrevision daemonset:ds deployment:deploy replicaset:rs statefulset:sts",
  "authorization.k8s.io": "localsubjectaccessreview",
  "autoscaling": "horizontalpodautoscaler:hpa",
  "batch": "cronjob:cj job",
  "coordination.k8s.io": "lease",
  "discovery.k8s.io": "endpointslice",
  "gateway.networking.k8s.io": "httproute",
  "metrics.k8s.io": "pod",
  "networking.k8s.io": "ingress:ing networkpolicy:netpol",
  "policy": "poddisruptionbudget:pdb",
  "rbac.authorization.k8s.io": "rolebinding role",
  "resource.k8s.io": "resourceclaim resourceclaimtemplate",
  "snapshot.storage.k8s.io": "volumesnapshot",
  "storage.k8s.io": "csistoragecapacity",
  "kubevirt.io":
    "virtualmachine:vm virtualmachineinstance:vmi virtualmachineinstancemigration:vmim",
};
const CLUSTER_SCOPED = {
  "": "componentstatus:cs group namespace:ns node:no persistentvolume:pv user",
  "admissionregistration.k8s.io": `mutatingadmissionpolicy mutatingadmissionpolicybinding
    mutatingwebhookconfiguration validatingadmissionpolicy validatingadmissionpolicybinding
    validatingwebhookconfiguration`,
  "apiextensions.k8s.io": "customresourcedefinition:crd:crds",
  "apiregistration.k8s.io": "apiservice",
  "authentication.k8s.io": "selfsubjectreview tokenreview uid userextra",
  "authorization.k8s.io": "selfsubjectaccessreview selfsubjectrulesreview subjectaccessreview",
  "certificates.k8s.io": "certificatesigningrequest:csr clustertrustbundle signer",
  "flowcontrol.apiserver.k8s.io": "flowschema prioritylevelconfiguration",
  "gateway.networking.k8s.io": "gatewayclass",
  "internal.apiserver.k8s.io": "storageversion",
  "metrics.k8s.io": "node",
  "networking.k8s.io": "ingressclass ipaddress:ip servicecidr",
  "node.k8s.io": "runtimeclass",
  "rbac.authorization.k8s.io": "clusterrolebinding clusterrole",
  "resource.k8s.io": "deviceclass devicetaintrule resourceslice",
  "scheduling.k8s.io": "priorityclass:pc",
  "snapshot.storage.k8s.io": "volumesnapshotclass volumesnapshotcontent",
  "storage.k8s.io": "csidriver csinode storageclass:sc volumeattachment volumeattributesclass:vac",
  "storagemigration.k8s.io": "storageversionmigration",
};

export const KNOWN_RESOURCES: readonly KnownResource[] = [
  ...resourcesIn(NAMESPACED, true),
  ...resourcesIn(CLUSTER_SCOPED, false),
];

export const SUBRESOURCES: readonly string[] = `* approval attach binding checkpoint configz
  ephemeralcontainers eviction exec finalize finalizers healthz log metrics pods portforward proxy
  resize scale spec stats status token`.split(/\s+/);

function resourcesIn(table: Record<string, string>, namespaced: boolean): KnownResource[] {
  return Object.entries(table).flatMap(([group, kinds]) =>
    kinds.split(/\s+/).map((entry) => {
      const [kind = "", ...shortNames] = entry.split(":");
      const plural = kind === "endpoints"
        ? kind
        : `${kind.replace(/s$/, "se").replace(/y$/, "ie")}s`;
      return { group, plural, namespaced, names: [plural, kind, ...shortNames] };
    })
  );
}
