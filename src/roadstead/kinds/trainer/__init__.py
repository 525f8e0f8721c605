"""Kubeflow Trainer: a TrainJob and its runtime give a JobSet."""
