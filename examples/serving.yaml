# Two groups of a leader and a worker, behind one Service. Run `roadstead up` at the top of the repository.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: llm
  labels:
    kueue.x-k8s.io/queue-name: laptop
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        containers:
          - name: shard
            image: python:3.11
            command: [python, examples/shard.py]
            env:
              - {name: MODEL, value: v1}
            resources:
              requests: {cpu: 500m}
            readinessProbe:
              httpGet: {port: 8080}
              periodSeconds: 1
            lifecycle:
              preStop:
                sleep: {seconds: 2} # It goes on answering until the Service has let go of it.
---
apiVersion: v1
kind: Service
metadata:
  name: llm-front
spec:
  selector:
    leaderworkerset.sigs.k8s.io/name: llm
    leaderworkerset.sigs.k8s.io/worker-index: "0"
  ports:
    - {port: 80, targetPort: 8080}
