"""What a reconciler can ask for. It does no I/O itself: it yields these, and is run again when things change."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Literal, TypeAlias

from roadstead.api.meta import Object, Resource, object_key
from roadstead.api.model import Json, encode
from roadstead.kube.client import PatchType, path_of, typed


class Priority(IntEnum):
    """The order in which writes are sent. Work that is further along goes first, so that none is left half done."""

    RELEASE = 0
    JOB = 1
    EVICTION = 2
    ADMISSION = 3
    CONTESTED = 4
    """Admissions that a preemption may well undo, which is free while they are unsent. So few go at a time."""
    STATUS = 5
    TALLY = 6
    """Counts that change with every Workload. From here on, writes wait for an API server that has time for them."""
    MESSAGE = 7


@dataclass(frozen=True, slots=True)
class Event:
    """Yielded by itself, it is kept on record for as long as every run yields it. On a write, once that has landed."""

    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    type: Literal["Normal", "Warning"]
    reason: str
    message: str


def event(resource: Resource[Object], about: Object, reason: str, message: str, *, warning: bool = False) -> Event:
    meta = about.metadata
    type: Literal["Normal", "Warning"] = "Warning" if warning else "Normal"
    return Event(resource.api_version, resource.kind, meta.namespace, meta.name, meta.uid, type, reason, message[:1024])


@dataclass(frozen=True, slots=True)
class Wake:
    """Run again at this time, even if nothing changes."""

    at: datetime


@dataclass(frozen=True, slots=True)
class Write:
    """One request that changes one object. Make it with `create`, `patch` or `delete`."""

    resource: Resource[Object]
    key: str
    version: str
    """The version of the object that it was decided on; empty if there was none."""
    priority: Priority
    method: str
    path: str
    body: bytes
    content_type: str = "json"
    events: tuple[Event, ...] = ()
    as_user: bool = False
    """It is made on a user's behalf. So our hooks see it, and a 404 or 409 is a refusal like any other."""


Effect: TypeAlias = Write | Event | Wake


def create(resource: Resource[Object], manifest: Json, priority: Priority, *, events: Iterable[Event] = ()) -> Write:
    """The new object must have a name, and must match the selectors of `resource`."""
    namespace = manifest["metadata"].get("namespace", "")
    key, body = object_key(namespace, manifest["metadata"]["name"]), encode(typed(resource, manifest))
    return Write(resource, key, "", priority, "POST", path_of(resource, namespace), body, events=tuple(events))


def patch(
    resource: Resource[Object],
    target: Object,
    changes: Json,
    priority: Priority,
    *,
    subresource: str = "",
    type: PatchType = "merge-patch+json",
    events: Iterable[Event] = (),
) -> Write:
    """It lands only on the very version of `target` that is given."""
    meta = target.metadata
    body = encode(changes | {"metadata": changes.get("metadata", {}) | {"resourceVersion": meta.resource_version}})
    path = path_of(resource, meta.namespace, meta.name, subresource)
    return Write(resource, target.key, meta.resource_version, priority, "PATCH", path, body, type, tuple(events))


def delete(
    resource: Resource[Object],
    target: Object,
    priority: Priority,
    *,
    grace: int | None = None,
    foreground: bool = False,
    events: Iterable[Event] = (),
) -> Write:
    """It lands only on the very version of `target` that is given. What `target` owns goes after it, or in the
    `foreground` before it.
    """
    meta = target.metadata
    options = {
        "preconditions": {"uid": meta.uid, "resourceVersion": meta.resource_version},
        "propagationPolicy": "Foreground" if foreground else "Background",
        "gracePeriodSeconds": grace,
    }
    path = path_of(resource, meta.namespace, meta.name)
    return Write(
        resource, target.key, meta.resource_version, priority, "DELETE", path, encode(options), "json", (*events,)
    )


def set_finalizer(resource: Resource[Object], target: Object, finalizer: str, wanted: bool) -> Iterable[Write]:
    """Put a finalizer on or take it off, if that is not so already. An object that is being deleted can get none."""
    finalizers = target.metadata.finalizers
    if wanted != (finalizer in finalizers) and not (wanted and target.deleting):
        changed = [*finalizers, finalizer] if wanted else [each for each in finalizers if each != finalizer]
        priority = Priority.RELEASE if target.deleting else Priority.STATUS
        yield patch(resource, target, {"metadata": {"finalizers": changed}}, priority)
