{{- $pre := "pre-install,pre-upgrade" }}
{{- $post := "post-install, Post-Upgrade" }}
{{- $hooks := list
  (dict "name" "z-first" "events" $pre "weight" "-10")
  (dict "name" "y-second" "events" $pre "weight" "-2" "policy" "hook-succeeded")
  (dict "name" "b-no-weight" "events" $pre "policy" "before-hook-creation,hook-failed")
  (dict "name" "a-bad-weight" "events" $pre "weight" "heavy")
  (dict "name" "runner" "events" $pre "weight" "1" "policy" "hook-succeeded")
  (dict "name" "a-last" "events" $pre "weight" "10")
  (dict "name" "two-events" "events" "pre-install,post-delete" "weight" "20")
  (dict "name" "unknown-event" "events" "pre-install,mid-install")
}}
{{- range list "install" "upgrade" "rollback" "delete" }}
{{- range list (print "pre-" .) (print "post-" .) }}
{{- $hooks = append $hooks (dict "name" . "events" . "weight" "3") }}
{{- end }}
{{- end }}
{{- range $hooks }}
---
apiVersion: v1
kind: ConfigMap
{{ include "hook" . }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "hook" (dict "name" "runner" "events" $pre "weight" "1" "policy" "hook-succeeded") }}
{{- range list
  (dict "name" "migrate" "events" $pre "weight" "2" "policy" "hook-succeeded,hook-failed" "account" "runner")
  (dict "name" "backup" "events" "pre-delete" "policy" "hook-succeeded")
  (dict "name" "sweep" "events" "post-delete")
}}
---
apiVersion: batch/v1
kind: Job
{{ include "hook" . }}
spec:
  backoffLimit: 0
  template:
    spec: {{- include "pod" (set . "Values" $.Values) | nindent 6 }}
{{- end }}
{{- range list (dict "name" "smoke" "events" $post) (dict "name" "test" "events" "test") }}
---
apiVersion: v1
kind: Pod
{{ include "hook" . }}
spec: {{- include "pod" (set . "Values" $.Values) | nindent 2 }}
{{- end }}
{{- if not (lookup "v1" "Secret" .Release.Namespace "once") }}
---
apiVersion: v1
kind: Secret
{{ include "hook" (dict "name" "once" "events" $pre "weight" "-5") }}
stringData: { key: {{ randAlphaNum 16 | quote }} }
{{- end }}
