# Valid objects that between them hold many of the fields that the schemas call required.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  ownerReferences: [{ apiVersion: v1, kind: ConfigMap, name: a, uid: b }]
spec:
  serviceName: db
  selector: { matchExpressions: [{ key: app, operator: Exists }] }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
      status: { conditions: [{ type: A, status: B }] }
  template:
    metadata: { labels: { app: db } }
    spec: { containers: [{ name: db, image: db }] }
status: { replicas: 1, conditions: [{ type: A, status: B }] }
---
apiVersion: v1
kind: PodTemplate
metadata: { name: everything }
template:
  spec:
    os: { name: linux }
    hostAliases: [{ ip: 10.0.0.1, hostnames: [a] }]
    readinessGates: [{ conditionType: a }]
    schedulingGates: [{ name: a }]
    resourceClaims: [{ name: a, resourceClaimName: a }]
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule }]
    securityContext:
      sysctls: [{ name: kernel.shm_rmid_forced, value: "1" }]
      seccompProfile: { type: RuntimeDefault }
      appArmorProfile: { type: RuntimeDefault }
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: Exists }] }]
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: {} }]
      podAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - { weight: 1, podAffinityTerm: { topologyKey: a } }
    containers:
      - name: a
        image: a
        ports: [{ containerPort: 80 }]
        resizePolicy: [{ resourceName: cpu, restartPolicy: NotRequired }]
        volumeMounts: [{ name: a, mountPath: /a }]
        volumeDevices: [{ name: b, devicePath: /b }]
        livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: a, value: b }] } }
        readinessProbe: { grpc: { port: 80 } }
        startupProbe: { tcpSocket: { port: 80 } }
        lifecycle: { preStop: { sleep: { seconds: 1 } } }
        env:
          - { name: A, valueFrom: { configMapKeyRef: { name: a, key: a } } }
          - { name: B, valueFrom: { secretKeyRef: { name: a, key: a } } }
          - { name: C, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          - { name: D, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
    volumes:
      - { name: a, configMap: { name: a, items: [{ key: a, path: a }] } }
      - { name: b, persistentVolumeClaim: { claimName: a } }
      - { name: c, hostPath: { path: /a } }
      - { name: d, nfs: { server: a, path: /a } }
      - { name: e, csi: { driver: a } }
      - { name: f, iscsi: { targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 1 } }
      - { name: g, projected: { sources: [{ serviceAccountToken: { path: a } }] } }
      - { name: h, downwardAPI: { items: [{ path: a, fieldRef: { fieldPath: metadata.name } }] } }
      - { name: i, scaleIO: { gateway: a, system: a, volumeName: a, secretRef: { name: a } } }
      - { name: j, azureDisk: { diskName: a, diskURI: "https://a" } }
      - { name: k, azureFile: { secretName: a, shareName: a } }
      - { name: l, rbd: { monitors: [a], image: a } }
      - { name: m, quobyte: { registry: "a:1", volume: a } }
      - { name: o, glusterfs: { endpoints: a, path: a } }
      - name: p
        ephemeral:
          volumeClaimTemplate:
            spec:
              accessModes: [ReadWriteOnce]
              resources: { requests: { storage: 1Gi } }
              dataSourceRef: { kind: PersistentVolumeClaim, name: a }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: nightly }
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      podFailurePolicy:
        rules:
          - { action: Ignore, onPodConditions: [{ type: DisruptionTarget, status: "True" }] }
          - { action: FailJob, onExitCodes: { operator: In, values: [1] } }
      template: { spec: { restartPolicy: Never, containers: [{ name: a, image: a }] } }
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: PersistentVolume
    metadata: { name: a }
    spec:
      accessModes: [ReadWriteOnce]
      capacity: { storage: 1Gi }
      iscsi: { targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 1 }
  - apiVersion: v1
    kind: PersistentVolume
    metadata: { name: b }
    spec:
      accessModes: [ReadWriteOnce]
      capacity: { storage: 1Gi }
      scaleIO: { gateway: a, system: a, volumeName: a, secretRef: { name: a } }
  - { apiVersion: v1, kind: LimitRange, metadata: { name: a }, spec: { limits: [{ type: Pod }] } }
  - { apiVersion: v1, kind: Service, metadata: { name: a }, spec: { ports: [{ port: 80 }] } }
  - { apiVersion: v1, kind: Event, metadata: { name: a }, involvedObject: {} }
  - apiVersion: v1
    kind: Node
    metadata: { name: a }
    spec: { taints: [{ key: a, effect: NoSchedule }] }
    status: { nodeInfo: { machineID: a }, addresses: [{ type: Hostname, address: a }] }
  - apiVersion: v1
    kind: Endpoints
    metadata: { name: a }
    subsets: [{ addresses: [{ ip: 10.0.0.1 }], ports: [{ port: 1 }] }]
  - apiVersion: v1
    kind: ResourceQuota
    metadata: { name: a }
    spec: { scopeSelector: { matchExpressions: [{ scopeName: BestEffort, operator: Exists }] } }
  - { apiVersion: apps/v1, kind: ControllerRevision, metadata: { name: a }, revision: 1, data: {} }
  - { apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: { name: a }, value: 1 }
  - { apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: { name: a }, handler: a }
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: { name: "a:b" }
    roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: a }
    subjects: [{ kind: User, name: a }]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: { name: a }
    rules: [{ verbs: [get], apiGroups: [""], resources: [pods] }]
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: { name: a }
    addressType: IPv4
    endpoints: [{ addresses: [10.0.0.1], hints: { forZones: [{ name: a }] } }]
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: { name: a }
    spec:
      rules:
        - http:
            paths:
              - {
                  path: /,
                  pathType: Prefix,
                  backend: { service: { name: a, port: { number: 1 } } },
                }
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: { name: a }
    spec: { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr: 10.0.0.0/8 } }] }] }
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: { name: a }
    spec:
      scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: a }
      maxReplicas: 2
      behavior: { scaleUp: { policies: [{ type: Pods, value: 1, periodSeconds: 1 }] } }
      metrics:
        - type: Object
          object:
            describedObject: { kind: Service, name: a }
            metric: { name: a }
            target: { type: Value, value: 1 }
  - apiVersion: storage.k8s.io/v1
    kind: CSIDriver
    metadata: { name: a }
    spec: { tokenRequests: [{ audience: a }] }
  - apiVersion: storage.k8s.io/v1
    kind: CSINode
    metadata: { name: a }
    spec: { drivers: [{ name: a, nodeID: a }] }
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: { name: a }
    provisioner: a
    allowedTopologies: [{ matchLabelExpressions: [{ key: a, values: [a] }] }]
  - apiVersion: resource.k8s.io/v1
    kind: DeviceClass
    metadata: { name: a }
    spec: { config: [{ opaque: { driver: a.io, parameters: { a: 1 } } }] }
  - { apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: { name: a }, spec: {} }
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: { name: a }
    spec: { spec: { devices: { requests: [{ name: a, exactly: { deviceClassName: a } }] } } }
  - apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: { name: a }
    spec:
      driver: a.io
      allNodes: true
      pool: { name: a, generation: 1, resourceSliceCount: 1 }
      devices: [{ name: a, capacity: { a: { value: 1 } } }]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: { name: a }
    webhooks:
      - name: a.example.com
        sideEffects: None
        admissionReviewVersions: [v1]
        clientConfig: { service: { namespace: a, name: a } }
        matchConditions: [{ name: a, expression: "true" }]
  - apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: FlowSchema
    metadata: { name: a }
    spec:
      priorityLevelConfiguration: { name: a }
      distinguisherMethod: { type: ByUser }
      rules:
        - subjects: [{ kind: ServiceAccount, serviceAccount: { namespace: a, name: a } }]
          nonResourceRules: [{ verbs: [get], nonResourceURLs: [/a] }]
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: { name: v1.example.net }
    spec: { group: example.net, version: v1, groupPriorityMinimum: 1, versionPriority: 1 }
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: { name: samples.example.com }
    spec:
      group: example.com
      scope: Cluster
      names: { kind: Sample, plural: samples }
      conversion: { strategy: None }
      versions:
        - name: v1
          served: true
          storage: true
          schema: { openAPIV3Schema: { type: object } }
          additionalPrinterColumns: [{ name: a, type: string, jsonPath: .a }]
          subresources: { scale: { specReplicasPath: .spec.a, statusReplicasPath: .status.a } }
        - { name: v2, served: true, storage: false, schema: { openAPIV3Schema: { type: object } } }
    status: { storedVersions: [], acceptedNames: { kind: "", plural: "" } }
