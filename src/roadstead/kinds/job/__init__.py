"""batch/v1 Job. Kubernetes runs it, so all that is here is how it is queued."""
