"""WorkloadPriorityClass: a priority for queueing that leaves the pods' own alone."""

from typing import Annotated

from roadstead.api.constraints import Size
from roadstead.api.kueue.names import GROUP, VERSION
from roadstead.api.meta import Object, Resource


class WorkloadPriorityClass(Object):
    """A priority for queueing and preemption only. Jobs name it in the label kueue.x-k8s.io/priority-class."""

    value: int
    """The priority; higher goes first. A change reaches the Workloads that already use the class."""
    description: Annotated[str, Size(max=2048)] = ""
    """When to use this class, for people to read."""


WORKLOAD_PRIORITY_CLASSES = Resource(
    GROUP, VERSION, "WorkloadPriorityClass", "workloadpriorityclasses", WorkloadPriorityClass, namespaced=False
)
