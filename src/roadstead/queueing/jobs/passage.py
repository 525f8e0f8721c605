"""What a kind must say about itself so that its jobs can run in another cluster."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from roadstead.api import paths
from roadstead.api.kueue.names import MULTIKUEUE
from roadstead.api.meta import Object
from roadstead.api.model import Json
from roadstead.queueing.revision import Revision

MANAGED_BY_ANNOTATION = "roadstead.dev/managed-by"
"""It stands in for `managedBy` in a kind that has no such field."""


@dataclass(frozen=True)
class Passage:
    controller: str = ""
    """The `managedBy` that means the same as none."""
    managed_by: str = "spec.managedBy"
    """The path of that field. Empty if the kind has none."""
    left_behind: tuple[str, ...] = ()
    """Paths that the copy goes without. A TTL is one: a copy that went unseen would be taken as lost, and run again."""
    pack: Callable[[Json], None] = lambda _: None
    """Makes any other change that the copy needs."""
    restate: Callable[[Json], Json] | None = None
    """Words a container of its Workload as Kueue would, since a worker that runs Kueue takes no other."""
    followed: tuple[str, ...] = ()
    """Paths whose later changes are passed on to the copy."""
    mirror: Callable[[Json, Json], Json] = lambda _, theirs: theirs
    """The status for a job, given all of it and the status of its copy, which is empty when it has none."""

    @cached_property
    def manager_of(self) -> Callable[[Object], str]:
        if not self.managed_by:
            return lambda job: job.metadata.annotations.get(MANAGED_BY_ANNOTATION, "")
        return attrgetter(re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", self.managed_by))

    def abroad(self, job: Object) -> bool:
        """Whether its own controller leaves it alone, so that it can run elsewhere."""
        return self.manager_of(job) == MULTIKUEUE

    def stranded(self, job: Object, revision: Revision) -> bool:
        """Deactivate an admitted Workload whose job nothing would run."""
        if stranded := self.abroad(job) and not revision.stored.status.cluster_name:
            message = "its job is meant for a worker cluster, but its queue has no MultiKueue check; create it again"
            revision.deactivate("NoWorker", message)
        return stranded

    def marking(self, manager: str | None) -> Json:
        """The merge patch that says who manages a job."""
        if not self.managed_by:
            return {"metadata": {"annotations": {MANAGED_BY_ANNOTATION: manager}}}
        return paths.setting(self.managed_by, manager)
