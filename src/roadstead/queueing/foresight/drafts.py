"""The Workload that a job would get, and the warning for one that could never start."""

from datetime import UTC, datetime

from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import ObjectT
from roadstead.api.model import from_json
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.jobs.blueprint import new_workload
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.topology import with_topology
from roadstead.queueing.priorities import rank_of
from roadstead.scheduling.demand import Request
from roadstead.scheduling.foresight.diagnosis import never_fits

_WARNING_LENGTH = 256  # The API server may cut one that is longer.


def draft(catalog: Catalog, kind: JobKind[ObjectT], job: ObjectT) -> Workload:
    """Raises `ValueError`."""
    pod_sets = with_topology(kind.pod_sets(job))
    rank = rank_of(catalog, job, pod_sets, kind.priority_class(job))
    if rank.source and rank.value is None:
        raise ValueError(f"{rank.source.kind} {rank.source.name} doesn't exist")
    return as_new(from_json(new_workload(kind.resource, job, pod_sets, rank, ()), Workload))


def as_new(workload: Workload) -> Workload:
    """With a name that no stored one can have, and a UID that puts it behind those of the same second."""
    metadata = workload.metadata.replace(
        name=f"{workload.metadata.name}?", uid="~", creation_timestamp=datetime.now(UTC)
    )
    return Workload(metadata=metadata, spec=workload.spec)


def warnings(catalog: Catalog, admitter: Admitter, kind: JobKind[ObjectT], job: ObjectT) -> list[str]:
    try:
        request = admitter.intake.request(draft(catalog, kind, job), heed_dependencies=False)
    except ValueError:
        return []  # What it lacks may yet come.
    if not (isinstance(request, Request) and (never := never_fits(request, admitter.scheduler))):
        return []
    return [never.reason if len(never.reason) <= _WARNING_LENGTH else never.reason[: _WARNING_LENGTH - 3] + "..."]
