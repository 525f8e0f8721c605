"""The public API for adding a kind of job. Name an `Adapter` subclass in the entry point group `roadstead.kinds`."""

from roadstead.kinds.declared.interface import Adapter, Pods
from roadstead.queueing.jobs.kind import Outcome

__all__ = ["Adapter", "Outcome", "Pods"]
