# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: roadstead
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: roadstead
spec:
  template:
    metadata:
      annotations:
        traffic.sidecar.istio.io/excludeInboundPorts: 9443,8082
