"""Counts what queues use, in the cluster."""
