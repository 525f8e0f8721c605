# A volume that outlasts the jobs which mount it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: results
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
