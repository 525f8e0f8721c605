"""What a kind that Roadstead runs itself gives to the operator, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, ClassVar

from roadstead.api.checks import newly_wrong
from roadstead.api.crd import CustomKind
from roadstead.api.kueue.configuration import RoadsteadSettings
from roadstead.api.meta import FieldError, Object, ObjectT, Resource
from roadstead.api.openapi import TemplateSchema
from roadstead.kube.admission import Hook, Review
from roadstead.kube.cache import Cache
from roadstead.kube.client import Client
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Wake
from roadstead.kube.owner import Children, Visit
from roadstead.kube.writer import Writer
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.pods.parent import PodParent

UNPAID_PAUSE = timedelta(seconds=1)
"""How soon to look again at a job that is not suspended, and yet has no quota for its pods."""


@dataclass(frozen=True)
class Yard:
    """Where kinds are put together."""

    client: Client
    cache: Cache
    writer: Writer
    settings: RoadsteadSettings
    namespace: str
    """The operator's own."""
    guarded: Callable[[], bool]
    """Whether the hooks are served."""
    queues: dict[Resource[Object], Callable[[Any, datetime], bool]] = field(default_factory=dict)
    """For each kind that is queued, whether a job's pods are paid for."""

    def paid_for(self, visit: Visit[Any]) -> bool:
        """Ask before making pods run. An edit can make a job outgrow its quota a moment before the queue stops it."""
        ask = self.queues.get(visit.resource)
        return ask is None or ask(visit.owner, visit.now)

    def unpaid(self, visit: Visit[Any]) -> Wake | None:
        """When to ask again, unless its pods are paid for."""
        return None if self.paid_for(visit) else Wake(visit.now + UNPAID_PAUSE)

    def children(self, owners: Resource[Object], resource: Resource[ObjectT]) -> Children[ObjectT]:
        """Those that an upstream operator makes. They are watched only while there are owners."""
        parents, stored = self.cache.informer(owners), self.cache.informer(resource)
        self.cache.run_for(stored, lambda: not parents.empty, parents)
        return Children(stored)


class Served(ABC):
    crds: ClassVar[tuple[CustomKind, ...]]
    queued: Sequence[JobKind[Any] | PodParent[Any]]
    controllers: Sequence[Controller]

    @abstractmethod
    def __init__(self, yard: Yard) -> None: ...

    @abstractmethod
    def hooks(self, schemas: TemplateSchema) -> Sequence[Hook[Any]]:
        """They are called before those of queueing."""

    async def furnish(self, *, local: bool) -> None:  # noqa: B027
        """Return once the objects that its users count on exist. The controllers are running by then."""


def misshapen(schemas: TemplateSchema, review: Review[Any]) -> list[FieldError]:
    """What is newly wrong with the parts of an object that its CRD leaves opaque."""
    request, model = review.request, type(review.new)
    old = request.old_object if review.old else None
    return newly_wrong(lambda whole: schemas.check_within(whole, model), request.object, old)
