"""Where a CRD does not serve the version that a kind is modelled in, another of the same shape is spoken instead.

Reconcilers know nothing of it. They name the modelled version, and their writes are translated.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, decode, encode
from roadstead.kube.crds import Definition
from roadstead.kube.effects import Effect, Event, Priority, Write, patch
from roadstead.kube.store import Store


class _Followed(NamedTuple):
    resource: Resource[Object]
    unlike: Collection[str]
    definitions: Store[Definition]


class Versions:
    def __init__(self) -> None:
        self._followed: dict[tuple[str, str], _Followed] = {}  # by the modelled apiVersion, and the kind
        self._spoken: dict[tuple[str, str], str] = {}  # likewise, the apiVersion of each that departs from its model

    def follow(self, resource: Resource[Object], unlike: Collection[str], definitions: Store[Definition]) -> None:
        """`definitions` has its CRD and no other. A version among `unlike` is never spoken."""
        key = resource.api_version, resource.kind

        def changed(*_: object) -> None:
            self._spoken.pop(key, None)
            if (version := self.served(resource, definitions)) not in (None, resource.version):
                self._spoken[key] = f"{resource.group}/{version}"

        self._followed[key] = _Followed(resource, unlike, definitions)
        definitions.on_change(changed)

    def served(self, resource: Resource[Object], definitions: Store[Definition]) -> str | None:
        """The version to speak, if there is any."""
        followed = self._followed.get((resource.api_version, resource.kind))
        for definition in definitions:
            others = [each for each in definition.versions if each not in followed.unlike] if followed else []
            return next(filter(definition.serves, [resource.version, *others]), None)
        return None

    def spoken(self, resource: Resource[Object]) -> str:
        """For a request of one's own."""
        return self._api_version(resource.api_version, resource.kind).rpartition("/")[2]

    def _api_version(self, modelled: str, kind: str) -> str:
        return self._spoken.get((modelled, kind), modelled)

    def translating(
        self, reconcile: Callable[[str, datetime], Iterable[Effect]]
    ) -> Callable[[str, datetime], Iterable[Effect]]:
        return lambda key, now: map(self._translated, reconcile(key, now)) if self._spoken else reconcile(key, now)

    def _translated(self, effect: Effect) -> Effect:
        if isinstance(effect, Event):
            return self._event(effect)
        if not isinstance(effect, Write):
            return effect
        modelled, body = effect.resource.api_version, effect.body
        spoken = self._api_version(modelled, effect.resource.kind)
        if effect.content_type != "json-patch+json" and b'"apiVersion"' in body:
            whole = decode(body, Json)
            for typed in (whole, *(whole.get("metadata", {}).get("ownerReferences") or ())):
                if "apiVersion" in typed:
                    typed["apiVersion"] = self._api_version(typed["apiVersion"], typed.get("kind", ""))
            body = encode(whole)
        path = effect.path.replace(f"/apis/{modelled}/", f"/apis/{spoken}/", 1)
        return replace(effect, path=path, body=body, events=tuple(map(self._event, effect.events)))

    def _event(self, event: Event) -> Event:
        return replace(event, api_version=self._api_version(event.api_version, event.kind))

    def repointing(self, owners: Resource[Object], resource: Resource[Object], child: Object) -> Iterator[Write]:
        """The garbage collector cannot follow a reference to a version that has gone, and would leave the child."""
        if (owners.api_version, owners.kind) not in self._followed or child.deleting:
            return
        spoken, stored = self._api_version(owners.api_version, owners.kind), child.metadata.owner_references
        wanted = tuple(
            each.replace(api_version=spoken)
            if each.kind == owners.kind and each.api_version.startswith(f"{owners.group}/")
            else each
            for each in stored
        )
        if wanted != stored:
            yield patch(resource, child, {"metadata": {"ownerReferences": wanted}}, Priority.STATUS)
