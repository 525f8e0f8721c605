# Two pods of four GPUs. Submit it with `kubectl create`, as often as you like.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: train-
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: research
spec:
  parallelism: 2
  completions: 2
  template:
    metadata:
      annotations:
        roadstead.dev/simulated-runtime: 30s
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: busybox
          command: [sleep, "30"]
          resources:
            limits: {cpu: 8, nvidia.com/gpu: 4}
