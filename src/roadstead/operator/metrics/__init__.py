"""Prometheus metrics, under Kueue's names, labels and buckets."""
