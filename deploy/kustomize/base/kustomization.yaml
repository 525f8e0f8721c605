# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- webhooks.yaml
- crds/kueue.yaml
- crds/roadstead.yaml
- crds/jobset.yaml
- crds/trainjob.yaml
- crds/pytorchjob.yaml
- crds/leaderworkerset.yaml
- crds/appwrapper.yaml
- crds/ray.yaml
- roles.yaml
- operator.yaml
configMapGenerator:
- name: roadstead-config
  namespace: kueue-system
  files:
  - config.yaml
  options:
    labels:
      app.kubernetes.io/name: roadstead
