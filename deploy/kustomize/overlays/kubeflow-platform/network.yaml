# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: roadstead
  labels:
    app.kubernetes.io/name: roadstead
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: roadstead
      app.kubernetes.io/component: operator
  policyTypes:
  - Ingress
  ingress:
  - ports:
    - protocol: TCP
      port: 9443
    - protocol: TCP
      port: 8082
    - protocol: TCP
      port: 8443
