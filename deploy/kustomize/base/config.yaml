# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
