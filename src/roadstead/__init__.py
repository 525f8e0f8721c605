"""Roadstead: one operator that queues and runs AI workloads on Kubernetes."""
