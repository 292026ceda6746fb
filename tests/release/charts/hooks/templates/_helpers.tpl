{{- define "hook" -}}
metadata:
  name: {{ .name }}
  labels: { chart: hooks }
  annotations:
    helm.sh/hook: {{ quote .events }}
    {{- with .weight }}
    helm.sh/hook-weight: {{ quote . }}
    {{- end }}
    {{- with .policy }}
    helm.sh/hook-delete-policy: {{ quote . }}
    {{- end }}
{{- end }}

{{- define "pod" -}}
restartPolicy: Never
terminationGracePeriodSeconds: 1
serviceAccountName: {{ .account | default "default" }}
containers:
  - name: main
    image: {{ .Values.image }}
    command: [sh, -c, "echo {{ .name }} ran; exit {{ ternary 1 0 (eq .name .Values.fail) }}"]
{{- end }}
