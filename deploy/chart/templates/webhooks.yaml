{{- /* Written by deploy/generate.py; change that, and run `make manifests`. */}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: roadstead
  labels:
    app.kubernetes.io/name: roadstead
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: roadstead
  labels:
    app.kubernetes.io/name: roadstead
webhooks:
- name: queued.until-ready.roadstead.dev
  clientConfig:
    service:
      name: roadstead
      namespace: {{ .Release.Namespace | quote }}
      path: /gate
      port: 443
  admissionReviewVersions:
  - v1
  sideEffects: None
  failurePolicy: Fail
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - {{ .Release.Namespace | quote }}
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - '*'
    resources:
    - jobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - apps
    apiVersions:
    - '*'
    resources:
    - deployments
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - apps
    apiVersions:
    - '*'
    resources:
    - statefulsets
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - ''
    apiVersions:
    - '*'
    resources:
    - pods
    operations:
    - CREATE
    scope: '*'
  {{- if ne (include "roadstead.mode" (list $ "jobset" "manage")) "off" }}
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - jobsets
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "trainjob" "manage")) "off" }}
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - '*'
    resources:
    - trainjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "pytorchjob" "manage")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - pytorchjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "leaderworkerset" "manage")) "off" }}
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - leaderworkersets
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "appwrapper" "manage")) "off" }}
  - apiGroups:
    - workload.codeflare.dev
    apiVersions:
    - '*'
    resources:
    - appwrappers
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "ray" "manage")) "off" }}
  - apiGroups:
    - ray.io
    apiVersions:
    - '*'
    resources:
    - rayclusters
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - ray.io
    apiVersions:
    - '*'
    resources:
    - rayjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - ray.io
    apiVersions:
    - '*'
    resources:
    - rayservices
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "mpijob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - mpijobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "tfjob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - tfjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "xgboostjob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - xgboostjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "paddlejob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - paddlejobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "jaxjob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - jaxjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "sparkapplication" "queue-only")) "off" }}
  - apiGroups:
    - sparkoperator.k8s.io
    apiVersions:
    - '*'
    resources:
    - sparkapplications
    operations:
    - CREATE
    scope: '*'
  {{- end }}
- name: default-queue.until-ready.roadstead.dev
  clientConfig:
    service:
      name: roadstead
      namespace: {{ .Release.Namespace | quote }}
      path: /gate
      port: 443
  admissionReviewVersions:
  - v1
  sideEffects: None
  failurePolicy: Fail
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: DoesNotExist
  namespaceSelector:
    matchLabels:
      roadstead.dev/default-queue: 'true'
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - {{ .Release.Namespace | quote }}
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - '*'
    resources:
    - jobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - apps
    apiVersions:
    - '*'
    resources:
    - deployments
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - apps
    apiVersions:
    - '*'
    resources:
    - statefulsets
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - ''
    apiVersions:
    - '*'
    resources:
    - pods
    operations:
    - CREATE
    scope: '*'
  {{- if ne (include "roadstead.mode" (list $ "jobset" "manage")) "off" }}
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - jobsets
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "trainjob" "manage")) "off" }}
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - '*'
    resources:
    - trainjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "pytorchjob" "manage")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - pytorchjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "leaderworkerset" "manage")) "off" }}
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - leaderworkersets
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "appwrapper" "manage")) "off" }}
  - apiGroups:
    - workload.codeflare.dev
    apiVersions:
    - '*'
    resources:
    - appwrappers
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "ray" "manage")) "off" }}
  - apiGroups:
    - ray.io
    apiVersions:
    - '*'
    resources:
    - rayclusters
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - ray.io
    apiVersions:
    - '*'
    resources:
    - rayjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - ray.io
    apiVersions:
    - '*'
    resources:
    - rayservices
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "mpijob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - mpijobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "tfjob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - tfjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "xgboostjob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - xgboostjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "paddlejob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - paddlejobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "jaxjob" "queue-only")) "off" }}
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - jaxjobs
    operations:
    - CREATE
    scope: '*'
  {{- end }}
  {{- if ne (include "roadstead.mode" (list $ "sparkapplication" "queue-only")) "off" }}
  - apiGroups:
    - sparkoperator.k8s.io
    apiVersions:
    - '*'
    resources:
    - sparkapplications
    operations:
    - CREATE
    scope: '*'
  {{- end }}
- name: wrappers.until-ready.roadstead.dev
  clientConfig:
    service:
      name: roadstead
      namespace: {{ .Release.Namespace | quote }}
      path: /gate
      port: 443
  admissionReviewVersions:
  - v1
  sideEffects: None
  failurePolicy: Fail
  objectSelector: {}
  namespaceSelector: {}
  rules:
  {{- if eq (include "roadstead.mode" (list $ "appwrapper" "manage")) "manage" }}
  - apiGroups:
    - workload.codeflare.dev
    apiVersions:
    - '*'
    resources:
    - appwrappers
    operations:
    - CREATE
    scope: '*'
  {{- end }}
