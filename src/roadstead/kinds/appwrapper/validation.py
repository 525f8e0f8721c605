"""What is wrong with a wrapper, or with a change to one."""

from collections.abc import Mapping, Sequence

from roadstead.api.appwrapper.inference import ROOT, Uncountable
from roadstead.api.appwrapper.model import APP_WRAPPERS, USER_ID_LABEL, USER_LABEL, AppWrapper
from roadstead.api.appwrapper.settings import AppWrapperSettings
from roadstead.api.checks import Errors, did_you_mean, entry, shown
from roadstead.api.embedded import plain, raw
from roadstead.api.equivalence import changed_paths
from roadstead.api.meta import FieldError, Object, Resource
from roadstead.api.openapi import TemplateSchema
from roadstead.kinds.appwrapper import render
from roadstead.kinds.appwrapper.allowed import TypeKey
from roadstead.kinds.appwrapper.contents import TRAIN_JOB, Part, Slot, TrainingPods, slots_of

MAX_POD_SETS = 8
MAX_COMPONENTS = 64
MAX_NAME_LENGTH = 63


def miscount(pod_sets: int) -> str | None:
    return None if 1 <= pod_sets <= MAX_POD_SETS else f"must have 1 to {MAX_POD_SETS} pod sets in all, not {pod_sets}"


def check_outline(wrapper: AppWrapper, parts: Sequence[Part], allowed: Mapping[TypeKey, Resource[Object]]) -> Errors:
    """What can be told without a look inside the components."""
    if (length := len(wrapper.metadata.name)) > MAX_NAME_LENGTH:
        yield FieldError("metadata.name", f"has {length} characters; the limit is {MAX_NAME_LENGTH}, as for a label")
    if len(parts) > MAX_COMPONENTS:
        yield FieldError("spec.components", f"may have at most {MAX_COMPONENTS} entries, not {len(parts)}")
        return
    first_at: dict[tuple[TypeKey, str], Part] = {}
    for part in parts:
        path, namespace = f"{part.path}.{ROOT}", part.head.metadata.namespace
        if part.type not in allowed:
            yield FieldError(f"{path}.kind", _why_not(part.type, allowed))
        if namespace not in ("", wrapper.metadata.namespace):
            yield FieldError(f"{path}.metadata.namespace", f"must be the wrapper's own, not {shown(namespace)}")
        if not part.name:
            yield FieldError(f"{path}.metadata.name", "is required, unless there is a generateName")
        elif (first := first_at.setdefault((part.type, part.name), part)) is not part:
            yield FieldError(f"{path}.metadata.name", f"{part} is already at {first.path}")


def check_pods(
    parts: Sequence[Part], training: TrainingPods, schemas: TemplateSchema, settings: AppWrapperSettings
) -> Errors:
    try:
        found = [(part, slots_of(part, training)) for part in parts]
    except Uncountable as fault:
        yield fault.error
        return
    if problem := miscount(sum(len(slots) for _, slots in found)):
        yield FieldError("spec.components", problem)
        return
    for part, slots in found:
        errors = list(_check_declared(part, slots))
        for slot in slots if part.type != TRAIN_JOB else ():
            errors += schemas.check(raw(slot.template), f"{part.path}.{slot.pods.path}")
        yield from errors
        try:
            if not errors:
                render.component(part, slots, settings)
        except (ValueError, TypeError, AttributeError) as error:
            yield FieldError(part.path, f"could not be created: {error}")


def check_change(wrapper: AppWrapper, old: AppWrapper) -> Errors:
    for label in (USER_LABEL, USER_ID_LABEL):
        if wrapper.metadata.labels.get(label) != old.metadata.labels.get(label):
            yield FieldError(entry("metadata.labels", label), "says who created it, and cannot be changed")
    if wrapper.spec.managed_by != old.spec.managed_by and not (wrapper.ours and old.ours):
        yield FieldError("spec.managedBy", "cannot be changed")
    if len(wrapper.spec.components) != len(old.spec.components):
        yield FieldError("spec.components", "none can be added or removed")
        return
    for index, (now, before) in enumerate(zip(wrapper.spec.components, old.spec.components, strict=True)):
        here = f"spec.components[{index}]"
        # Not by meaning: an empty map can be a volume or a selector, and the rights were checked for this very object.
        if (template := plain(now.template)) != (earlier := plain(before.template)):
            path = next(changed_paths(earlier, template, f"{here}.{ROOT}"), f"{here}.{ROOT}")
            yield FieldError(path, "cannot be changed")
        if [(each.path, each.count) for each in now.pod_sets] != [(each.path, each.count) for each in before.pod_sets]:
            yield FieldError(f"{here}.podSets", "their paths and replicas cannot be changed")
        if now.pod_set_infos != before.pod_set_infos and not (wrapper.spec.suspend or old.spec.suspend):
            yield FieldError(f"{here}.podSetInfos", "can change only while the wrapper is suspended")


def _why_not(type: TypeKey, allowed: Mapping[TypeKey, Resource[Object]]) -> str:
    version, kind = type
    if kind == APP_WRAPPERS.kind:
        return "wrappers cannot be nested"
    if version.startswith("rbac.authorization.k8s.io/"):
        return f"a {kind} can never be wrapped, since it would be created with the operator's rights"
    if versions := [each for each, known in allowed if known == kind]:
        return f"a {kind} can be wrapped as {' or '.join(versions)}, not as {shown(version)}"
    way_out = did_you_mean(kind, (each for _, each in allowed))
    way_out = way_out or "; an administrator can add it to roadstead.appWrapper.extraKinds"
    return f"{shown(kind)} cannot be wrapped{way_out}"


def _check_declared(part: Part, slots: Sequence[Slot]) -> Errors:
    declared, real = part.component.pod_sets, {each.pods.path: each.pods.count for each in slots}
    seen = set()
    for index, each in enumerate(declared):
        here = f"{part.path}.podSets[{index}]"
        if each.path in seen:
            yield FieldError(f"{here}.path", f"{shown(each.path)} is declared twice")
        elif each.path not in real:
            yield FieldError(f"{here}.path", f"must be one of {', '.join(real) or 'none'}, not {shown(each.path)}")
        elif each.count != real[each.path]:
            yield FieldError(f"{here}.replicas", f"is {each.count}, but {part} would run {real[each.path]} such pods")
        seen.add(each.path)
    for path in (each for each in real if declared and each not in seen):
        yield FieldError(f"{part.path}.podSets", f"lacks {path}, of which {part} would run {real[path]} pods")
    if len(part.component.pod_set_infos) not in (0, len(slots)):
        yield FieldError(f"{part.path}.podSetInfos", f"must have one entry for each of the {len(slots)} pod sets")
