# An ordinary Job. The first label puts it in the queue that `roadstead submit` makes on an embedded cluster.
apiVersion: batch/v1
kind: Job
metadata:
  name: own
  labels:
    kueue.x-k8s.io/queue-name: starter
    kueue.x-k8s.io/max-exec-time-seconds: "600"
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [echo, from a manifest]
          resources:
            requests: {cpu: 1}
