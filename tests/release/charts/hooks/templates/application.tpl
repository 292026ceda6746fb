{{- $live := lookup "v1" "Secret" .Release.Namespace "password" }}
apiVersion: v1
kind: Secret
metadata: { name: password, labels: { chart: hooks } }
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $live }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, labels: { chart: hooks } }
data: { edition: {{ quote .Values.edition }} }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
  labels: { chart: hooks }
  annotations: { helm.sh/resource-policy: keep }
{{- if eq (int .Values.edition) 1 }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: dropped, labels: { chart: hooks } }
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, labels: { chart: hooks } }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ .Values.image }}
          env: [{ name: EDITION, value: {{ quote .Values.edition }} }]
