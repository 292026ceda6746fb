{{- $live := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: { name: login }
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $live }}
---
apiVersion: v1
kind: Secret
metadata: { name: keys }
stringData: { main: one{{ if .Values.extras }}, extra: two{{ end }} }
---
apiVersion: v1
kind: Service
metadata: { name: web, labels: { app: web{{ if .Values.extras }}, extra: "1"{{ end }} } }
spec:
  ports:
    - { name: http, port: 80 }
    {{- if .Values.extras }}
    - { name: extra, port: 81 }
    {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  {{- if .Values.extras }}
  revisionHistoryLimit: 3
  {{- end }}
  selector: { matchLabels: { app: web } }
  template:
    metadata:
      labels: { app: web }
      annotations: { sandbox.keelson.dev/simulate: {{ .Values.pods }} }
    spec:
      containers:
        - name: main
          image: app:1
          envFrom: [{ secretRef: { name: login } }]
          readinessProbe: { tcpSocket: { port: 80 } }
          {{- with .Values.variable }}
          env: [{ name: {{ . }}, value: "1" }]
          {{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: { name: seed }
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: main, image: "app:1" }]
{{- if .Values.extras }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: extra }
{{- end }}
