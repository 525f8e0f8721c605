# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: v1
kind: Namespace
metadata:
  name: kueue-system
