# Written by deploy/generate.py; change that, and run `make manifests`.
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
      namespace: kueue-system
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
      - kueue-system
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
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - jobsets
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - '*'
    resources:
    - trainjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - pytorchjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - leaderworkersets
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - workload.codeflare.dev
    apiVersions:
    - '*'
    resources:
    - appwrappers
    operations:
    - CREATE
    scope: '*'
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
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - mpijobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - tfjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - xgboostjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - paddlejobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - jaxjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - sparkoperator.k8s.io
    apiVersions:
    - '*'
    resources:
    - sparkapplications
    operations:
    - CREATE
    scope: '*'
- name: default-queue.until-ready.roadstead.dev
  clientConfig:
    service:
      name: roadstead
      namespace: kueue-system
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
      - kueue-system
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
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - jobsets
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - '*'
    resources:
    - trainjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - pytorchjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - '*'
    resources:
    - leaderworkersets
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - workload.codeflare.dev
    apiVersions:
    - '*'
    resources:
    - appwrappers
    operations:
    - CREATE
    scope: '*'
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
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - mpijobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - tfjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - xgboostjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - paddlejobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - '*'
    resources:
    - jaxjobs
    operations:
    - CREATE
    scope: '*'
  - apiGroups:
    - sparkoperator.k8s.io
    apiVersions:
    - '*'
    resources:
    - sparkapplications
    operations:
    - CREATE
    scope: '*'
- name: wrappers.until-ready.roadstead.dev
  clientConfig:
    service:
      name: roadstead
      namespace: kueue-system
      path: /gate
      port: 443
  admissionReviewVersions:
  - v1
  sideEffects: None
  failurePolicy: Fail
  objectSelector: {}
  namespaceSelector: {}
  rules:
  - apiGroups:
    - workload.codeflare.dev
    apiVersions:
    - '*'
    resources:
    - appwrappers
    operations:
    - CREATE
    scope: '*'
