"""Pods that are queued themselves, alone or in groups, behind a scheduling gate."""
