# A queue for pods that really run: its flavor names no nodes of the simulated fleet.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: laptop
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: laptop
spec:
  namespaceSelector: {}
  preemption:
    withinClusterQueue: LowerPriority
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: laptop
          resources:
            - {name: cpu, nominalQuota: 2}
            - {name: memory, nominalQuota: 8Gi}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: laptop
  namespace: default
  annotations:
    kueue.x-k8s.io/default-queue: "true" # The CodeFlare SDK goes by this.
spec:
  clusterQueue: laptop
