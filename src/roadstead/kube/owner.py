"""A controller for a kind whose objects own others. It sees to what every such controller would otherwise repeat.

Children are matched to their owner by UID. None is made for an owner that is being deleted, or may have been. Whatever
goes wrong shows as an Event on the owner, and on the owner's own owner, since that is the object that a user looks at.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import filterfalse
from typing import Any, Generic, TypeVar

from roadstead.api.meta import Object, ObjectT, OwnerReference, Resource, object_key
from roadstead.api.model import Json, Model, encode, merge_patch
from roadstead.kube.cache import Cache
from roadstead.kube.client import ApiError, path_of
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Event, Priority, Wake, Write, create, delete, event, patch
from roadstead.kube.informer import Informer
from roadstead.kube.recheck import Recheck
from roadstead.kube.writer import Target, Writer, target_of

log = logging.getLogger(__name__)

BATCH = 100
"""The most children that one visit creates. Each that lands brings another visit."""
PATIENCE = timedelta(seconds=5)

ChildT = TypeVar("ChildT", bound=Object)


class Children(Generic[ChildT]):
    """Objects of one kind that owners may have."""

    def __init__(self, stored: Informer[ChildT], failure: str = "", label: str = "") -> None:
        self.stored = stored
        self.resource = stored.resource
        self.failure = failure
        """The reason of the Event that says that one could not be made."""
        self._owned = stored.index(lambda each: [owner.uid] if (owner := each.metadata.controller) else [])
        self._labelled = stored.index(partial(_named_by, label)) if label else None

    def labelled(self, owner: Object) -> list[ChildT]:
        """Those that bear its name in their label, whoever owns them."""
        return self._labelled[owner.key] if self._labelled else []

    def of(self, owner: Object) -> list[ChildT]:
        return [each for each in self._owned[owner.metadata.uid] if each.metadata.namespace == owner.metadata.namespace]

    def named(self, owner: Object, name: str) -> ChildT | None:
        """Whoever owns it."""
        return self.stored.get(object_key(owner.metadata.namespace, name))

    def own(self, owner: Object, name: str) -> ChildT | None:
        child = self.named(owner, name)
        return child if child and controls(owner, child) else None


def controls(owner: Object, child: Object) -> bool:
    controller = child.metadata.controller
    return controller is not None and controller.uid == owner.metadata.uid


def owner_key(child: Object | None, kind: str) -> str | None:
    """That of its controller, if that is of this kind."""
    if child and (owner := child.metadata.controller) and owner.kind == kind:
        return object_key(child.metadata.namespace, owner.name)
    return None


def _named_by(label: str, child: Object) -> list[str]:
    return [object_key(child.metadata.namespace, name)] if (name := child.metadata.labels.get(label)) else []


@dataclass
class _Setback:
    """The latest refusal of a write to one child."""

    write: Write
    error: ApiError
    taken: bool
    """Its name is held by an object that we do not watch, and that is not the owner's."""


class Visit(Generic[ObjectT]):
    """One look at one owner."""

    def __init__(
        self,
        resource: Resource[ObjectT],
        owner: ObjectT,
        now: datetime,
        sending: Callable[[], list[Write]],
        setbacks: dict[Target, _Setback],
    ) -> None:
        self.resource = resource
        self.owner = owner
        self.now = now
        self.unfinished = False
        """Whether to look again as soon as a write has landed, even if that changes nothing that is watched."""
        self._sending = sending
        self._setbacks = setbacks
        self._created = 0

    @property
    def starting(self) -> bool:
        """Whether a write of `Priority.JOB`, which is for those that make pods run, is still on its way."""
        starting = any(each.priority == Priority.JOB for each in self._sending())
        self.unfinished |= starting
        return starting

    @property
    def has_room(self) -> bool:
        """Whether more children can be created in this visit."""
        return self._created < BATCH and not self.owner.deleting

    def event(self, reason: str, message: str, *, warning: bool = False) -> Event:
        return event(self.resource, self.owner, reason, message, warning=warning)

    def warn(self, reason: str, message: str) -> Iterator[Event]:
        yield (told := self.event(reason, message, warning=True))
        if above := self.owner.metadata.controller:
            message = f"{told.kind} {told.name}: {told.message}"[:1024]
            yield Event(
                above.api_version, above.kind, told.namespace, above.name, above.uid, "Warning", reason, message
            )

    def report(self, old: Model, new: Model, priority: Priority, events: Iterable[Event] = ()) -> Iterator[Write]:
        """Write the owner's status, if it has changed."""
        if new != old:
            changes = {"status": merge_patch(old, new)}
            yield patch(self.resource, self.owner, changes, priority, subresource="status", events=events)

    def ensure(
        self,
        children: Children[Any],
        name: str,
        render: Callable[[], Json],
        priority: Priority = Priority.STATUS,
        *,
        owned: bool = True,
        under: OwnerReference | None = None,
        events: Iterable[Event] = (),
        posthumous: bool = False,
    ) -> Iterator[Effect]:
        """Create the child unless the owner has it. `render` gives all of its manifest but its name and its owner.

        `under` is another child, which is to own this one. Only a `posthumous` one is made for an owner that is being
        deleted.
        """
        under = under or self.resource.owner_reference(self.owner)
        if present := children.named(self.owner, name):
            holder = present.metadata.controller
            if owned and not ((holder and holder.uid == under.uid) or self.owner.deleting):
                if not _passes_to(under, present):
                    yield from self.warn(children.failure, _taken(children.resource, name))
                yield Wake(self.now + PATIENCE)
        elif self.has_room or posthumous:
            self._created += 1
            manifest = render()
            metadata = manifest.get("metadata", {}) | {"name": name, "namespace": self.owner.metadata.namespace}
            metadata |= {"ownerReferences": [under]} if owned else {}
            write = create(children.resource, manifest | {"metadata": metadata}, priority, events=events)
            write = replace(write, as_user=True)
            setback = self._setbacks.get(target_of(write))
            unseen = setback and setback.write.method == "POST" and setback.error.status == 409
            if unseen and children.resource.label_selector:
                yield self._claim(write, metadata, under)  # If it changes nothing, neither would another visit.
            else:
                self.unfinished = True
                yield write

    def refusal(self, children: Children[Any], name: str) -> ApiError | None:
        """Why the API server would not take the child that the last visit ensured."""
        setback = self._setback(children, name)
        return setback.error if setback else None

    def taken(self, children: Children[Any], name: str) -> bool:
        """Whether the name belongs to something that will not give it up."""
        if present := children.named(self.owner, name):
            return not (present.deleting or _passes_to(self.resource.owner_reference(self.owner), present))
        return bool((setback := self._setback(children, name)) and setback.taken)

    def _setback(self, children: Children[Any], name: str) -> _Setback | None:
        resource = children.resource
        return self._setbacks.get((resource.group, resource.plural, object_key(self.owner.metadata.namespace, name)))

    def _claim(self, creation: Write, metadata: Json, owner: OwnerReference) -> Write:
        """An upstream operator may have made this child without the labels by which we watch. If so, it gets them."""
        steps = [
            {"op": "test", "path": "/metadata/ownerReferences/0/uid", "value": owner.uid},
            {"op": "add", "path": "/metadata/labels", "value": metadata["labels"]},
        ]
        path = path_of(creation.resource, metadata["namespace"], metadata["name"])
        return replace(
            creation, method="PATCH", path=path, body=encode(steps), content_type="json-patch+json", as_user=False
        )

    def remove(
        self, children: Children[ChildT], doomed: Iterable[ChildT], *, foreground: bool = False
    ) -> Iterator[Write]:
        for child in doomed:
            if not child.deleting:
                yield delete(children.resource, child, Priority.EVICTION, foreground=foreground)


class OwnerController(Controller, Generic[ObjectT]):
    def __init__(
        self,
        cache: Cache,
        writer: Writer,
        resource: Resource[ObjectT],
        steps: Callable[[Visit[ObjectT]], Iterable[Effect]],
    ) -> None:
        super().__init__(
            f"{resource.kind} children", cache.versions.translating(self._reconcile_owner), writer, self._refused
        )
        self.stored = cache.informer(resource)
        self._cache = cache
        self._steps = steps
        self._needed: list[Informer[Any]] = [self.stored]
        self._failures: dict[Resource[Object], str] = {}
        self._setbacks: dict[str, dict[Target, _Setback]] = {}
        self._unfinished: set[str] = set()
        self._children: list[Children[Any]] = []
        self._unchecked: set[str] = set()  # owners whose children may name them in a version that has gone
        self._recheck = Recheck(cache, self.stored, self.add)
        self.stored.on_change(self._owner_changed)
        self.stored.on_live.append(self.add_all)

    def owns(
        self,
        resource: Resource[ChildT],
        failure: str,
        *,
        shared: bool = False,
        optional: bool = False,
        wanted: Callable[[], bool] | None = None,
        label: str = "",
    ) -> Children[ChildT]:
        """They are watched only while there are owners, unless others use the same informer, which `shared` says.

        `wanted`, which looks at the owners alone, narrows that further. An `optional` kind need not be served: whoever
        wants one of it must see that its informer is live. With a `label`, grandchildren that have their owner's name
        in it bring a visit too.
        """
        stored = self._cache.informer(resource)
        if not shared:
            self._cache.run_for(stored, wanted or (lambda: not self.stored.empty), self.stored)
        if optional:
            stored.essential = False
        else:
            self._needed.append(stored)
        stored.on_change(partial(self._child_changed, label))
        stored.on_live.append(self.add_all)
        self._failures[resource] = failure
        self._children.append(children := Children(stored, failure, label))
        return children

    def add_all(self) -> None:
        for owner in self.stored:
            self._unchecked.add(owner.key)
            self.add(owner.key)

    def landed(self, subject: str) -> None:
        super().landed(subject)
        if subject in self._unfinished:
            self.add(subject)

    def absent(self, subject: str) -> None:
        self._recheck.doubt(subject)
        super().absent(subject)

    def failed(self, subject: str, write: Write, refusal: ApiError | None) -> None:
        if not refusal and _is_claim(write):
            self._setbacks.get(subject, {}).pop(target_of(write), None)  # What had the name may have gone since.
        super().failed(subject, write, refusal)

    def _recovered(self, key: str) -> None:
        if not self._recheck.under_way(key):  # Else a creation is only withheld, and may well fail again.
            super()._recovered(key)

    def _owner_changed(self, key: str, _: Object | None, new: Object | None) -> None:
        if new is None:
            self._unchecked.discard(key)  # Not at its visit, since a standby makes none.
        self.add(key)

    def _child_changed(self, label: str, _: str, old: Object | None, new: Object | None) -> None:
        if (bereft := owner_key(old, self.stored.resource.kind)) and (new is None or new.deleting):
            self._recheck.doubt(bereft)
        for child in filter(None, (old, new)):
            for key in _named_by(label, child):
                self.add(key)
            if owner := owner_key(child, self.stored.resource.kind):
                self.add(owner)

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        setbacks, target = self._setbacks.setdefault(key, {}), target_of(write)
        before = setbacks.get(target)
        claim_failed = _is_claim(write) and error.status == 422
        taken = claim_failed or (error.status == 409 and before is not None and before.taken)
        setbacks[target] = _Setback(write, error, taken)

    def _reconcile_owner(self, key: str, now: datetime) -> Iterator[Effect]:
        setbacks, owner = self._setbacks.pop(key, {}), self.stored.get(key)
        self._unfinished.discard(key)
        if owner is None or not all(each.live for each in self._needed):
            return
        visit = Visit(self.stored.resource, owner, now, lambda: self._writer.sending(self, key), setbacks)
        try:
            effects = list(self._steps(visit))
        except Exception as error:
            log.exception("The %s controller failed on %s, and will try it again", self._name, key)
            yield from visit.warn("ReconcileFailed", f"The operator failed on it, and its log says more: {error!r}")
            yield Wake(now + PATIENCE)
            return
        withheld = any(map(_is_creation, effects)) and not self._recheck.confirms(key)
        yield from filterfalse(_is_creation, effects) if withheld else effects
        if key in self._unchecked:
            yield from self._repoint(owner)
        if visit.unfinished:
            self._unfinished.add(key)
        targets = (target_of(each) for each in effects if isinstance(each, Write))
        if standing := {target: setbacks[target] for target in targets if target in setbacks}:
            self._setbacks[key] = standing
            yield from self._complain(visit, standing.values())

    def _repoint(self, owner: Object) -> list[Write]:
        repointing = partial(self._cache.versions.repointing, self.stored.resource)
        writes = [w for kind in self._children for child in kind.of(owner) for w in repointing(kind.resource, child)]
        if not writes:
            self._unchecked.discard(owner.key)
        return writes

    def _complain(self, visit: Visit[ObjectT], setbacks: Iterable[_Setback]) -> Iterator[Event]:
        """Of the first alone, since a thousand children are refused for one cause."""
        for setback in setbacks:
            write, resource = setback.write, setback.write.resource
            name, failure = write.key.rpartition("/")[2], self._failures.get(resource, "WriteRefused")
            if setback.taken:
                return visit.warn(failure, _taken(resource, name))
            if setback.error.status != 409:
                verb, reason = ("create", failure) if write.method == "POST" else ("change", "WriteRefused")
                return visit.warn(reason, f"Cannot {verb} {resource.kind} {name}: {setback.error.message}")
        return iter(())


def _is_creation(effect: Effect) -> bool:
    return isinstance(effect, Write) and effect.method == "POST"


def _is_claim(write: Write) -> bool:
    return write.content_type == "json-patch+json"


def _passes_to(owner: OwnerReference, child: Object) -> bool:
    """What an earlier owner of the same name has left is about to go, and its going brings a visit."""
    holder = child.metadata.controller
    return holder is not None and (holder.kind, holder.name) == (owner.kind, owner.name)


def _taken(resource: Resource[Object], name: str) -> str:
    return f"Cannot create {resource.kind} {name}: one of that name exists, and belongs to something else"
