# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../base
- roles.yaml
- network.yaml
namespace: kubeflow
patches:
- path: istio.yaml
