# Has the Prometheus Operator scrape every replica as job="roadstead". See docs/monitoring.md.
# The certificate cannot be verified, so the token that is sent is one that can read metrics and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata: {name: roadstead-scraper, namespace: kueue-system}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: roadstead-scraper
  namespace: kueue-system
  annotations: {kubernetes.io/service-account.name: roadstead-scraper}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: roadstead-scraper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: roadstead-metrics-reader}
subjects:
- {kind: ServiceAccount, name: roadstead-scraper, namespace: kueue-system}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: roadstead, namespace: kueue-system}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: roadstead}
  endpoints:
  - port: metrics
    scheme: https
    interval: 30s
    honorLabels: true # A LocalQueue's `namespace` is its own, not the operator's.
    tlsConfig: {insecureSkipVerify: true}
    authorization:
      credentials: {name: roadstead-scraper, key: token}
