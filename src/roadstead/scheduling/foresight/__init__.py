"""Looks ahead on a copy of the scheduler: why a Workload waits, when it starts, and what would start it now."""
