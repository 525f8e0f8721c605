{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
{{- range $name, $_ := dig "roadstead" "kinds" (dict) .Values.config }}
{{- if not (or (has $name (list "jobset" "trainjob" "pytorchjob" "leaderworkerset" "appwrapper" "ray" "mpijob" "tfjob" "xgboostjob" "paddlejob" "jaxjob" "sparkapplication")) $.Values.extraRules) }}
{{- fail (printf "config.roadstead.kinds.%s is not a kind; one of your own needs extraRules" $name) }}
{{- end }}
{{- end }}
{{- if ne (dig "namespace" .Release.Namespace .Values.config | toString) .Release.Namespace }}
{{- fail (printf "config.namespace can only be %s in this chart" .Release.Namespace) }}
{{- end }}
{{- if ne (dig "webhook" "port" "9443" .Values.config | toString) "9443" }}
{{- fail (printf "config.webhook.port can only be %s in this chart" "9443") }}
{{- end }}
{{- if ne (dig "visibilityServer" "bindPort" "8082" .Values.config | toString) "8082" }}
{{- fail (printf "config.visibilityServer.bindPort can only be %s in this chart" "8082") }}
{{- end }}
{{- if ne (dig "metrics" "bindAddress" ":8443" .Values.config | toString) ":8443" }}
{{- fail (printf "config.metrics.bindAddress can only be %s in this chart" ":8443") }}
{{- end }}
{{- if ne (dig "health" "healthProbeBindAddress" ":8081" .Values.config | toString) ":8081" }}
{{- fail (printf "config.health.healthProbeBindAddress can only be %s in this chart" ":8081") }}
{{- end }}
