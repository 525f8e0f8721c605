# Two pods that find each other by host name. Start the cluster in the folder above this one, with torch on the PATH.
apiVersion: v1
kind: Service
metadata:
  name: all-reduce
  namespace: default
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    batch.kubernetes.io/job-name: all-reduce
---
apiVersion: batch/v1
kind: Job
metadata:
  name: all-reduce
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: laptop
spec:
  completionMode: Indexed
  parallelism: 2
  completions: 2
  template:
    spec:
      restartPolicy: Never
      subdomain: all-reduce
      containers:
        - name: train
          image: pytorch/pytorch
          command:
            - torchrun
            - --nnodes=2
            - --node-rank=$(JOB_COMPLETION_INDEX)
            - --master-addr=all-reduce-0.all-reduce
            - examples/all_reduce.py
          resources:
            requests: {cpu: 1}
