# An all-reduce across two pods, in the queue of laptop-queue.yaml.
# Start the cluster in the folder above this one, with torch on the PATH.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: sum
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: laptop
spec:
  pytorchReplicaSpecs:
    Master: &replica
      replicas: 1
      restartPolicy: Never
      template:
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch
              command: [python, examples/all_reduce.py]
              resources:
                requests: {cpu: 500m}
    Worker: *replica
