# Every ten minutes, makes the namespace hold what the ConfigMap shop-manifests describes.
#   kubectl -n shop create configmap shop-manifests --from-file manifests/
#   keelson -n shop apply -f cronjob.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-sync
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-sync
rules:
  # The lock. RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [shop]
    verbs: [get, update]
  # One rule like this for each kind in the manifests. This one also covers the set's parent, the
  # ConfigMap keelson-set-shop, which needs get, create and patch.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-sync
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-sync
subjects:
  - kind: ServiceAccount
    name: shop-sync
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shop-sync
spec:
  schedule: "*/10 * * * *"
  # The lock also keeps out manual runs and other machines, which this does not.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 420
      template:
        spec:
          serviceAccountName: shop-sync
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 1993
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: keelson
              image: denoland/deno:2.9.6
              command: [deno]
              args:
                - run
                - --no-prompt
                # The kubelet fills in $(…).
                - --allow-net=$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)
                - --allow-env=KUBECONFIG,HOME,KUBERNETES_SERVICE_HOST,KUBERNETES_SERVICE_PORT
                - --allow-read=/manifests,/tmp/.kube/config,/var/run/secrets/kubernetes.io/serviceaccount
                - jsr:@keelson/keelson@0.1.0/cli
                - apply
                - --filename=/manifests
                - --prune=shop
                - --lock=shop
                - --timeout=5m
              env:
                - { name: HOME, value: /tmp }
                - { name: DENO_DIR, value: /tmp/deno }
              resources:
                requests: { cpu: 100m, memory: 128Mi }
                limits: { memory: 512Mi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: manifests, mountPath: /manifests, readOnly: true }
                - { name: tmp, mountPath: /tmp }
          volumes:
            - name: manifests
              configMap: { name: shop-manifests }
            - name: tmp
              emptyDir: {}
