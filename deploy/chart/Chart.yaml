# Written by deploy/generate.py; change that, and run `make manifests`.
apiVersion: v2
name: roadstead
description: Queues and runs AI workloads on Kubernetes
version: "0.1.0"
appVersion: "0.1.0"
