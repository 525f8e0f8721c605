"""Converts objects, as plain JSON, between a kind's stored version and an earlier one, and loses nothing on the way.

What the other version cannot say goes into an annotation, the memo. The way back takes it from there, unless the object
has since been edited to say something else. A conversion never fails: one object that did would fail every list.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import msgspec

from roadstead.api.checks import MAX_ANNOTATION_BYTES
from roadstead.api.conformance import check_shape
from roadstead.api.crd import CustomKind, Version
from roadstead.api.dialect import Recast, Translation, everything, schema_at
from roadstead.api.model import Json


class _Side:
    def __init__(self, version: Version) -> None:
        self.version = version
        self.annotation = f"roadstead.dev/{version.resource.version}-fields"

    @cached_property
    def schema(self) -> Json:
        return self.version.schema()

    def fields(self, recast: Recast) -> tuple[str, ...]:
        return recast.earlier_fields if self.version.dialect else recast.stored_fields

    def translation(self, recast: Recast) -> Translation:
        """From this version's fields to the other's."""
        return recast.upgrade if self.version.dialect else recast.downgrade

    def worth_keeping(self, recast: Recast) -> Translation:
        return recast.worth_keeping if self.version.dialect else everything


class Converter:
    def __init__(self, kind: CustomKind) -> None:
        self._sides = {version.resource.api_version: _Side(version) for version in kind.versions}
        self._stored = self._sides[kind.resource.api_version]

    def convert(self, manifest: Json, api_version: str) -> None:
        """Changes `manifest` in place. Raises `KeyError` for a version that the kind does not have."""
        source, target = self._sides[manifest["apiVersion"]], self._sides[api_version]
        if source is target:
            return
        if dialect := source.version.dialect:
            for path, earlier in dialect.renamed.items():
                at, _, stored = path.rpartition(".")
                _rename(manifest, at, earlier, stored)
            _recast(manifest, dialect.recast, source, self._stored)
        if dialect := target.version.dialect:
            _recast(manifest, dialect.recast, self._stored, target)
            for path, earlier in dialect.renamed.items():
                at, _, stored = path.rpartition(".")
                _rename(manifest, at, stored, earlier)
        manifest["apiVersion"] = api_version


def _rename(manifest: Json, at: str, old: str, new: str) -> None:
    for _, holder in _holders(manifest, at):
        if old in holder:
            holder[new] = holder.pop(old)


def _recast(manifest: Json, recasts: tuple[Recast, ...], source: _Side, target: _Side) -> None:
    metadata = manifest.setdefault("metadata", {})
    annotations = metadata.pop("annotations", None) or {}
    annotations.pop(source.annotation, None)  # Only a manifest that was copied from the other version has this.
    received = _read_memo(annotations.pop(target.annotation, ""))
    passed_on: list[Json] = []
    for recast in recasts:
        there, back = source.translation(recast), target.translation(recast)
        for place, holder in _holders(manifest, recast.at):
            said = {name: holder.pop(name) for name in source.fields(recast) if name in holder}
            recalled = {name: received[key] for name in target.fields(recast) if (key := place + name) in received}
            if recalled and _well_formed(recalled, schema_at(target.schema, recast.at)) and back(recalled) == said:
                translated = recalled
            else:
                translated = there(said)
            holder.update(translated)
            if (kept := source.worth_keeping(recast)(said)) and kept != back(translated):
                passed_on.append({place + name: value for name, value in kept.items()})
    if annotations := _with_memo(annotations, source.annotation, passed_on):
        metadata["annotations"] = annotations


def _holders(value: object, path: str, place: str = "") -> Iterator[tuple[str, Json]]:
    """The objects at `path`, each with the start that its fields' keys have in a memo: `spec.podSets[main].`."""
    if not isinstance(value, dict):
        return
    step, _, rest = path.partition(".")
    if not step:
        yield place, value
    elif step.endswith("[]"):
        for item in value.get(step[:-2]) or ():
            if isinstance(item, dict):
                yield from _holders(item, rest, f"{place}{step[:-1]}{item.get('name', '')}].")
    else:
        yield from _holders(value.get(step), rest, f"{place}{step}.")


def _read_memo(text: str) -> Json:
    if text:
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text, type=Json)
    return {}


def _well_formed(recalled: Json, holder: Json) -> bool:
    """Anyone who may edit the object may edit its memo, and the API server does not validate what we hand it."""
    return not any(
        check_shape(value, holder["properties"][name]) or _has_null(value) for name, value in recalled.items()
    )


def _has_null(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(_has_null, items))


def _with_memo(annotations: dict[str, str], key: str, entries: list[Json]) -> dict[str, str]:
    """The API server takes annotations that are too large for a failed conversion, so the largest entries give way."""
    while entries:
        memo = {name: value for entry in entries for name, value in entry.items()}
        extended = annotations | {key: msgspec.json.encode(memo, order="sorted").decode()}
        if len("".join([*extended, *extended.values()]).encode()) <= MAX_ANNOTATION_BYTES:
            return extended
        entries.remove(max(entries, key=lambda entry: len(msgspec.json.encode(entry))))
    return annotations
