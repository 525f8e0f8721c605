"""One v1beta1 wrapper becomes one of v1beta2, with a note on all that does not stay as it was."""

from dataclasses import dataclass, field

from roadstead.api.appwrapper.model import APP_WRAPPERS, USER_ID_LABEL, USER_LABEL
from roadstead.api.appwrapper.settings import AppWrapperSettings
from roadstead.api.checks import entry, shown
from roadstead.api.kueue.names import ADMISSION_GATED_BY_ANNOTATION, PRIORITY_CLASS_LABEL, QUEUE_LABEL
from roadstead.api.kueue.priority_class import WORKLOAD_PRIORITY_CLASSES
from roadstead.api.meta import FieldError
from roadstead.api.model import Json, patched
from roadstead.api.openapi import TemplateSchema
from roadstead.migration.fields import Section, Unconvertible
from roadstead.migration.mcad.admission import AnyTemplate, admit
from roadstead.migration.mcad.components import convert_items
from roadstead.migration.mcad.legacy import GROUPS, VERSION, is_legacy, standing_of
from roadstead.migration.mcad.requeuing import fault_tolerance, time_limit

FINISHED_GATE = "roadstead.dev/finished"

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SET_BY_THE_SERVER = (
    *("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"),
    *("deletionTimestamp", "deletionGracePeriodSeconds"),
)


@dataclass(frozen=True)
class Terms:
    queue: str = ""
    """For the wrappers that name none."""
    settings: AppWrapperSettings = field(default_factory=AppWrapperSettings)
    schemas: TemplateSchema = field(default_factory=AnyTemplate)


@dataclass(frozen=True)
class Conversion:
    wrapper: Json
    priority: int
    """Unless it is 0, the wrapper needs this `priority_class`."""
    notes: list[FieldError]


def convert(old: Json, terms: Terms) -> Conversion:
    """The status is left to the caller, but one that has finished comes out held. Raises `Unconvertible`."""
    if not is_legacy(old):
        versions = " or ".join(f"{group}/{VERSION}" for group in GROUPS)
        raise Unconvertible("apiVersion and kind", f"must be {versions}, and {APP_WRAPPERS.kind}")
    root = Section(old)
    for name in ("apiVersion", "kind", "status"):
        root.raw(name)
    metadata, spec = _metadata(root.section("metadata")), root.section("spec")
    items = convert_items(spec.section("resources"), metadata)
    spec.drop("MCAD did not use it", "selector")
    if spec.raw("service") not in (None, {}, {"spec": {}}):
        spec.note("service", "is dropped: MCAD did not use it; wrap a Service instead")
    spec.drop("a priority no longer grows with time", "priorityslope")

    scheduling, finished = spec.section("schedulingSpec"), standing_of(old).finished
    pods = sum(each.count for item in items for each in item.pod_sets)
    priority = _priority(spec, metadata["labels"])
    for sort, made in (("labels", time_limit(scheduling)), ("annotations", fault_tolerance(scheduling, pods))):
        for key in (key for key, value in made.items() if metadata[sort].setdefault(key, value) != value):
            root.notes.append(FieldError(entry(f"metadata.{sort}", key), f"stays, in place of {made[key]}"))
    if not finished:
        _queue(root, metadata["labels"], terms.queue or terms.settings.default_queue_name)

    wrapper = {
        "apiVersion": APP_WRAPPERS.api_version,
        "kind": APP_WRAPPERS.kind,
        "metadata": {name: value for name, value in metadata.items() if value},
        "spec": {"components": [each.component() for each in items]},
    }
    notes = [*root.notes, *root.unknown(), *admit(wrapper, terms.settings, terms.schemas)]
    return Conversion(held(wrapper, FINISHED_GATE) if finished else wrapper, priority, notes)


def held(wrapper: Json, gate: str) -> Json:
    """Suspension is not enough: a default queue would admit it."""
    gates = [wrapper["metadata"].get("annotations", {}).get(ADMISSION_GATED_BY_ANNOTATION), gate]
    annotations = {ADMISSION_GATED_BY_ANNOTATION: ",".join(filter(None, gates))}
    return patched(wrapper, {"metadata": {"annotations": annotations}, "spec": {"suspend": True}})


def class_name(priority: int) -> str:
    return f"mcad-priority-{str(priority).replace('-', 'minus-')}"


def priority_class(priority: int) -> Json:
    return {
        "apiVersion": WORKLOAD_PRIORITY_CLASSES.api_version,
        "kind": WORKLOAD_PRIORITY_CLASSES.kind,
        "metadata": {"name": class_name(priority)},
        "value": priority,
        "description": f"For AppWrappers that had the priority {priority} in MCAD.",
    }


def _metadata(old: Section) -> Json:
    new: Json = {name: old.get(name, str) for name in ("name", "generateName", "namespace")}
    if not (new["name"] or new["generateName"]):
        raise Unconvertible(old.at("name"), "is required, unless there is a generateName")
    for sort in ("labels", "annotations"):
        marks = Section(stated := old.get(sort, dict) or {}, old.at(sort))
        new[sort] = {key: marks.get(key, str) or "" for key in stated if key != _LAST_APPLIED}
    new["ownerReferences"] = old.get("ownerReferences", list)
    for label in (each for each in (USER_LABEL, USER_ID_LABEL) if each in new["labels"]):
        old.notes.append(FieldError(entry(old.at("labels"), label), "is overwritten with whoever creates the new one"))
    old.drop("whoever set them knows only the old wrapper", "finalizers")
    for name in _SET_BY_THE_SERVER:
        old.raw(name)
    return new


def _priority(spec: Section, labels: dict[str, str]) -> int:
    if not (priority := spec.number("priority")):
        return 0
    if (name := labels.setdefault(PRIORITY_CLASS_LABEL, class_name(priority))) != class_name(priority):
        spec.note("priority", f"is dropped in favour of the class {shown(name)}, which its label names")
        return 0
    spec.note("priority", f"needs a class for each value, so it becomes the WorkloadPriorityClass {name}")
    return priority


def _queue(root: Section, labels: dict[str, str], queue: str) -> None:
    if labels.get(QUEUE_LABEL):
        return
    if queue:
        labels[QUEUE_LABEL] = queue
    else:
        remark = "is missing, so unless its namespace has a default queue it starts at once, without quota"
        root.notes.append(FieldError(entry("metadata.labels", QUEUE_LABEL), f"{remark}; name one with --queue"))
