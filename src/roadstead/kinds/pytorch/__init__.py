"""PyTorchJob: a pod and a Service for each replica."""
