# A Job that fails half of the time, and is made anew until it succeeds.
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata:
  name: coin
  labels:
    kueue.x-k8s.io/queue-name: laptop
  annotations:
    workload.codeflare.dev.appwrapper/retryLimit: "30"
    workload.codeflare.dev.appwrapper/retryPausePeriodDuration: 1s
spec:
  components:
    - template:
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: coin
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: toss
                  image: python:3.11
                  command: [python, -c, "import random; exit(random.randrange(2))"]
                  resources:
                    requests: {cpu: 1}
