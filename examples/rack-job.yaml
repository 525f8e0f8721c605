# Sixteen GPUs in one rack of the embedded cluster, for four pods that talk much.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: racks
spec:
  levels:
    - nodeLabel: roadstead.dev/block
    - nodeLabel: roadstead.dev/rack
    - nodeLabel: kubernetes.io/hostname
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: racked-gpu
spec:
  nodeLabels:
    roadstead.dev/pool: gpu
  topologyName: racks
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: training
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: racked-gpu
          resources:
            - name: nvidia.com/gpu
              nominalQuota: 64
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: training
spec:
  clusterQueue: training
---
apiVersion: batch/v1
kind: Job
metadata:
  name: pretrain
  labels:
    kueue.x-k8s.io/queue-name: training
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    metadata:
      annotations:
        kueue.x-k8s.io/podset-required-topology: roadstead.dev/rack
        roadstead.dev/simulated-runtime: 30m
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/train
          resources:
            limits:
              nvidia.com/gpu: 4
