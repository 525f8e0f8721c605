"""What the API server and the operator's hooks would say to a new wrapper, as far as it can be told without them."""

from collections.abc import Iterator
from typing import NoReturn

import msgspec

from roadstead.api.appwrapper.inference import ROOT, Uncountable
from roadstead.api.appwrapper.model import AppWrapper
from roadstead.api.appwrapper.settings import AppWrapperSettings
from roadstead.api.checks import Errors, check_annotations, check_labels, is_dns_label, is_dns_subdomain, shown
from roadstead.api.meta import FieldError, ObjectMeta
from roadstead.api.model import Json, from_json
from roadstead.api.openapi import TemplateSchema
from roadstead.kinds.appwrapper.allowed import allowed_kinds
from roadstead.kinds.appwrapper.contents import TRAIN_JOB, Part, parts_of
from roadstead.kinds.appwrapper.tolerance import Tolerance
from roadstead.kinds.appwrapper.validation import check_outline, check_pods
from roadstead.migration.fields import Unconvertible
from roadstead.queueing.jobs.terms import check_terms


class AnyTemplate(TemplateSchema):
    """Without a cluster there is no schema to check pod templates by."""

    def __init__(self) -> None:
        pass

    def check(self, template: msgspec.Raw, path: str) -> list[FieldError]:
        return []


def admit(manifest: Json, settings: AppWrapperSettings, schemas: TemplateSchema) -> Iterator[FieldError]:
    """The hooks' warnings. Raises `Unconvertible` with their first objection, at its path in the old wrapper."""
    metadata = manifest["metadata"]
    named = metadata | {"name": metadata.get("name") or f"{metadata['generateName'][:58]}xxxxx"}
    try:
        wrapper = from_json(manifest | {"metadata": named}, AppWrapper)
        error = next(_objections(wrapper, settings, schemas), None)
    except msgspec.DecodeError as fault:
        problem, _, path = str(fault).partition(" - at `$.")
        raise Unconvertible(path.removesuffix("`") or "spec", f"cannot be read: {problem}") from None
    if error:
        path = error.path.replace("spec.components", "spec.resources.GenericItems")
        raise Unconvertible(path.replace(f"].{ROOT}", "].generictemplate", 1), error.problem)
    for remark in Tolerance(wrapper, settings.fault_tolerance).remarks():
        yield FieldError("metadata.annotations", remark[0].lower() + remark[1:].removesuffix("."))


def _objections(wrapper: AppWrapper, settings: AppWrapperSettings, schemas: TemplateSchema) -> Errors:
    metadata = wrapper.metadata
    if not is_dns_subdomain(metadata.name):
        yield FieldError("metadata.name", f"{shown(metadata.name)} must be lower-case letters, digits, '-' and '.'")
    if metadata.namespace and not is_dns_label(metadata.namespace):
        yield FieldError("metadata.namespace", f"{shown(metadata.namespace)} cannot be a namespace")
    yield from _check_marks(metadata, "metadata")
    yield from check_terms(wrapper)
    parts = parts_of(wrapper)
    yield from check_outline(wrapper, parts, allowed_kinds(settings))
    for part in parts:
        yield from _check_marks(from_json(part.manifest()["metadata"], ObjectMeta), f"{part.path}.{ROOT}.metadata")
    if all(part.type != TRAIN_JOB for part in parts):  # Its pods are in a runtime, which only the hook looks up.
        yield from check_pods(parts, _no_training, schemas, settings)


def _check_marks(metadata: ObjectMeta, path: str) -> Errors:
    yield from check_labels(metadata.labels, f"{path}.labels")
    yield from check_annotations(metadata.annotations, f"{path}.annotations")


def _no_training(part: Part) -> NoReturn:
    raise Uncountable(ROOT, f"the pods of {part} cannot be told")
