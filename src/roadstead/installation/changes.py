"""What an installation changes about the one before it."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from roadstead.api.kueue.workload import WORKLOADS
from roadstead.errors import RoadsteadError
from roadstead.installation.plan import DEFAULTS, Plan, make_plan
from roadstead.installation.survey import Deployed, configuration_of
from roadstead.kube.client import Client
from roadstead.kube.crds import DEFINITIONS
from roadstead.queueing.jobs.lineage import group_kind


async def installed_plan(client: Client, ours: Deployed) -> Plan:
    """The defaults stand for a configuration that is wrong, which must not keep it from being replaced or removed."""
    with suppress(RoadsteadError):
        return make_plan(await configuration_of(client, ours) or DEFAULTS, ours.metadata.namespace)
    return make_plan(namespace=ours.metadata.namespace)


def new_modes(before: Plan, after: Plan) -> Iterator[str]:
    modes = {family.name: mode for family, mode in after.families.items()}
    for family, mode in before.families.items():
        if (now := modes.get(family.name, "not in the configuration")) != mode:
            yield f"The kind {family.name} was {mode}, and is now {now}."


async def strays(client: Client, before: Plan, after: Plan) -> AsyncIterator[str]:
    """A warning for each kind that has Workloads, and will not be queued."""
    known = _job_kinds(after)
    off, dropped = known - _job_kinds(after, but="off"), _job_kinds(before) - known
    if not ((off or dropped) and await client.get(DEFINITIONS, WORKLOADS.qualified_name)):
        return
    owners = (each.metadata.controller for each in await client.objects(WORKLOADS) if not each.finished)
    for (group, kind), count in Counter(group_kind(each) for each in owners if each).items():
        if (group, kind) in off:
            yield f"{kind} is off, but still has Workloads ({count}). They take quota until their jobs are deleted."
        elif (group, kind) in dropped:
            yield (
                f"{kind} is not in the configuration, but still has Workloads ({count}). They will take quota even"
                " after their jobs are deleted; put the kind back, as off, until then."
            )


def _job_kinds(plan: Plan, *, but: str = "") -> set[tuple[str, str]]:
    return {(each.group, each.kind) for family, mode in plan.families.items() if mode != but for each in family.jobs}
