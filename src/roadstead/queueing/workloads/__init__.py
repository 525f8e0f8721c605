"""The life of a Workload, whatever its job."""
