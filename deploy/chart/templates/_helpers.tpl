{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
{{- define "roadstead.config" -}}
{{- merge (deepCopy .Values.config) (dict "apiVersion" "config.kueue.x-k8s.io/v1beta2" "kind" "Configuration") | toYaml }}
{{- end }}

{{/* The mode of a kind, given the root, its name and its default. YAML reads a bare off as false. */}}
{{- define "roadstead.mode" -}}
{{- $said := dig "roadstead" "kinds" (index . 1) (index . 2) (index . 0).Values.config }}
{{- $mode := $said | toString | replace "false" "off" }}
{{- if not (has $mode (list "queue-only" "off" (index . 2))) }}
{{- fail (printf "config.roadstead.kinds.%s cannot be %s; use %s" (index . 1) $mode (list (index . 2) "queue-only" "off" | uniq | join ", ")) }}
{{- end }}
{{- $mode }}
{{- end }}
