# Tasks on a head and a worker, in the queue of laptop-queue.yaml.
# Start the cluster in the folder above this one, with ray[default] on the PATH.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: tasks
  labels:
    kueue.x-k8s.io/queue-name: laptop
spec:
  entrypoint: python examples/ray_tasks.py
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    headGroupSpec:
      template: &node
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              resources:
                limits: {cpu: 500m, memory: 3Gi}
    workerGroupSpecs:
      - groupName: small
        replicas: 1
        template: *node
