"""Kubeflow Trainer, of the group trainer.kubeflow.org."""
