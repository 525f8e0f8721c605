"""The kinds of one upstream operator, and all that must be known to queue them, to run them and to install that."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any

from roadstead.api.crd import CustomKind
from roadstead.api.kueue.configuration import Mode
from roadstead.api.meta import Object, Resource
from roadstead.api.rbac import READ, Right, may
from roadstead.kinds.served import Served, Yard
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.pods.parent import PodParent


@dataclass(frozen=True)
class Management:
    """What it takes to run a family in the place of its upstream operator."""

    served: type[Served]
    rights: Set[Right]
    """Beyond those to queue it."""
    finalizers: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    """Its key in the configuration's `roadstead.kinds`."""
    jobs: tuple[Resource[Object], ...]
    """Those of its kinds that can be queued."""
    adapters: Callable[[Yard], Sequence[JobKind[Any] | PodParent[Any]]]
    """For when its upstream operator runs it."""
    operators: tuple[str, ...] = ()
    """How the names of that operator's image repositories end."""
    consults: tuple[Resource[Object], ...] = ()
    """What the adapters read besides the jobs."""
    management: Management | None = None
    built_on: str = ""
    """The family whose objects run its pods."""
    unlike_versions: tuple[str, ...] = ()
    """Versions of another shape. Any other will do where ours is not served."""
    built_in: bool = True
    """Otherwise `integrations.frameworks` has no name for it, and no say."""
    dispatchable: bool = True
    """Whether its adapters have a `passage`, and so a manager needs rights to its jobs on a worker."""

    @property
    def default(self) -> Mode:
        return "manage" if self.management else "queue-only"

    @property
    def crds(self) -> tuple[CustomKind, ...]:
        """What is installed to manage it."""
        return self.management.served.crds if self.management else ()

    @property
    def finalizers(self) -> tuple[str, ...]:
        """Those that objects of its CRDs get while it is managed."""
        return self.management.finalizers if self.management else ()

    @property
    def resources(self) -> set[Resource[Object]]:
        return {*self.jobs, *(each.resource for each in self.crds)}

    def rights(self, mode: Mode) -> set[Right]:
        """What the operator needs for it, beyond what queueing itself needs."""
        if mode == "off":
            return set()
        running = self.management.rights if self.management and mode == "manage" else ()
        return set(running).union(*map(to_queue, self.jobs), *(may(each, *READ) for each in self.consults))


def to_queue(resource: Resource[Object]) -> set[Right]:
    """Retention deletes jobs, and one that runs in another cluster is given its copy's status."""
    return to_run(resource) | may(resource, "delete")


def to_run(*resources: Resource[Object]) -> set[Right]:
    """The right to their finalizers is that to make something that their deletion waits for."""
    return set().union(
        *(may(each, *READ, "patch") for each in resources),
        *(may(each, "patch", subresource="status") for each in resources),
        *(may(each, "update", subresource="finalizers") for each in resources),
    )


def to_make(*resources: Resource[Object]) -> set[Right]:
    """For children that go only with their owner."""
    return set().union(*(may(each, *READ, "create", "patch") for each in resources))


def to_keep(*resources: Resource[Object]) -> set[Right]:
    """For children that are made and deleted."""
    return to_make(*resources).union(*(may(each, "delete") for each in resources))
