"""The topology that a pod template asks for in its annotations."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import msgspec

from roadstead.api.checks import Errors, check_qualified_name, entry, shown
from roadstead.api.kueue.names import POD_SET_GROUP_ANNOTATION as GROUP
from roadstead.api.kueue.names import PREFERRED_TOPOLOGY_ANNOTATION as PREFERRED
from roadstead.api.kueue.names import REQUIRED_TOPOLOGY_ANNOTATION as REQUIRED
from roadstead.api.kueue.names import SLICE_CONSTRAINTS_ANNOTATION as LAYERS
from roadstead.api.kueue.names import SLICE_SIZE_ANNOTATION as SLICE_SIZE
from roadstead.api.kueue.names import SLICE_TOPOLOGY_ANNOTATION as SLICE_LEVEL
from roadstead.api.kueue.names import UNCONSTRAINED_TOPOLOGY_ANNOTATION as UNCONSTRAINED
from roadstead.api.kueue.placement import SliceConstraint, TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError
from roadstead.api.model import decode
from roadstead.queueing.jobs.spelling import MAX_INT32, read_flag, read_positive
from roadstead.queueing.jobs.templates import annotations_of, started

TOPOLOGY_ANNOTATIONS = (REQUIRED, PREFERRED, UNCONSTRAINED, SLICE_LEVEL, SLICE_SIZE, LAYERS, GROUP)
MAX_LAYERS = 3
MAX_LEVEL_LENGTH = 63
MAX_GROUP_LENGTH = 256


def topology_request(annotations: Mapping[str, str], ranks: TopologyRequest | None = None) -> TopologyRequest | None:
    """`ranks` holds the labels by which the job's kind numbers its pods, and is returned as it is if nothing is asked.

    Raises `ValueError`, with the annotation named, if they cannot be followed.
    """
    if annotations.keys().isdisjoint(TOPOLOGY_ANNOTATIONS):
        return ranks
    if error := next(check_annotations(annotations, "annotations"), None):
        raise ValueError(f"in its pod template, {error}")
    return (ranks or TopologyRequest()).replace(
        required=annotations.get(REQUIRED, ""),
        preferred=annotations.get(PREFERRED, ""),
        unconstrained=read_flag(annotations.get(UNCONSTRAINED, "")),
        pod_set_group_name=annotations.get(GROUP, ""),
        pod_set_slice_required_topology=annotations.get(SLICE_LEVEL, ""),
        pod_set_slice_size=read_positive(annotations.get(SLICE_SIZE, "")),
        podset_slice_required_topology_constraints=_layers(annotations),
    )


def with_topology(pod_sets: Iterable[PodSet]) -> tuple[PodSet, ...]:
    """The pod sets with what their templates ask for. Raises `ValueError`."""

    def completed(pod_set: PodSet) -> PodSet:
        try:
            request = topology_request(annotations_of(pod_set.template), pod_set.topology_request)
        except ValueError:
            if started(pod_set.template):  # An admission check may have added anything, and the placing is done.
                return pod_set
            raise
        return pod_set.replace(topology_request=request)

    return tuple(map(completed, pod_sets))


def asked(pod_set: PodSet) -> TopologyRequest:
    """Its request, less how its pods are numbered."""
    request = pod_set.topology_request or TopologyRequest()
    return request.replace(pod_index_label="", sub_group_index_label="", sub_group_count=None)


def asks_in_annotations(pod_set: PodSet) -> bool:
    return not annotations_of(pod_set.template).keys().isdisjoint(TOPOLOGY_ANNOTATIONS)


def check_topology(pod_sets: Sequence[PodSet], paths: Mapping[str, str]) -> Errors:
    """`paths` says where in the job each set's template is, such as `spec.template`."""
    groups: dict[str, list[PodSet]] = {}
    for pod_set in pod_sets:
        annotations, path = annotations_of(pod_set.template), f"{paths[pod_set.name]}.metadata.annotations"
        if errors := list(check_annotations(annotations, path)):
            yield from errors
            continue
        key, layers = LAYERS if LAYERS in annotations else SLICE_SIZE, _layers(annotations)
        if (size := layers[0].size if layers else int(annotations.get(SLICE_SIZE, 0))) > max(pod_set.count, 0):
            yield FieldError(entry(path, key), f"a slice of {size} is more than the {pod_set.count} pods of the set")
        if name := annotations.get(GROUP):
            groups.setdefault(name, []).append(pod_set)
    # A lone pod set can be the child of a job that has the rest of its group.
    for name, members in groups.items() if len(pod_sets) > 1 else ():
        if problem := _group_problem(members):
            path = f"{paths[members[-1].name]}.metadata.annotations"
            yield FieldError(entry(path, GROUP), f"the group {shown(name)} {problem}")


def check_annotations(annotations: Mapping[str, str], path: str) -> Errors:
    """What can be told from one template, whose annotations are at `path`."""
    for key in (REQUIRED, PREFERRED, SLICE_LEVEL):
        if key in annotations:
            yield from _check_level(annotations[key], entry(path, key))
    if (text := annotations.get(UNCONSTRAINED)) is not None and read_flag(text) is None:
        yield FieldError(entry(path, UNCONSTRAINED), f"must be true or false, not {shown(text)}")
    if (text := annotations.get(SLICE_SIZE)) is not None and read_positive(text) is None:
        yield FieldError(entry(path, SLICE_SIZE), f"must be a whole number above 0, not {shown(text)}")
    if (text := annotations.get(GROUP)) is not None:
        if text.isdecimal() or len(text) > MAX_GROUP_LENGTH:
            problem = f"must be a name of up to {MAX_GROUP_LENGTH} characters that is not a number, not {shown(text)}"
            yield FieldError(entry(path, GROUP), problem)
        if REQUIRED not in annotations and PREFERRED not in annotations:
            yield FieldError(entry(path, GROUP), f"needs {REQUIRED} or {PREFERRED}")
    if LAYERS in annotations:
        yield from _check_layers(annotations, entry(path, LAYERS))

    for key, other in ((SLICE_LEVEL, SLICE_SIZE), (SLICE_SIZE, SLICE_LEVEL)):
        if key in annotations and other not in annotations:
            yield FieldError(entry(path, key), f"needs {other}")
    for rivals in ((REQUIRED, PREFERRED, UNCONSTRAINED), (SLICE_LEVEL, LAYERS, GROUP)):
        present = [key for key in rivals if key in annotations]
        for key in present[1:]:
            yield FieldError(entry(path, key), f"cannot be combined with {present[0]}")


def _layers(annotations: Mapping[str, str]) -> tuple[SliceConstraint, ...]:
    return decode(annotations[LAYERS].encode(), tuple[SliceConstraint, ...]) if LAYERS in annotations else ()


def _check_layers(annotations: Mapping[str, str], path: str) -> Errors:
    try:
        layers = _layers(annotations)
    except (msgspec.DecodeError, RecursionError) as error:
        yield FieldError(path, f'must be JSON such as [{{"topology": "rack", "size": 4}}]: {error}')
        return
    if not 1 <= len(layers) <= MAX_LAYERS:
        yield FieldError(path, f"must list 1 to {MAX_LAYERS} layers, not {len(layers)}")
        return
    for index, layer in enumerate(layers):
        yield from _check_level(layer.topology, f"{path}[{index}].topology")
        if any(layer.topology == outer.topology for outer in layers[:index]):
            yield FieldError(f"{path}[{index}].topology", f"{shown(layer.topology)} is named twice")
        if not 0 < layer.size <= MAX_INT32:
            yield FieldError(f"{path}[{index}].size", f"must be from 1 to {MAX_INT32}, not {layer.size}")
    for index, (outer, inner) in enumerate(pairwise(layers), 1):
        if inner.size > 0 and outer.size % inner.size:
            yield FieldError(f"{path}[{index}].size", f"must divide {outer.size}, the size of the layer above")


def _check_level(level: str, path: str) -> Errors:
    if len(level) > MAX_LEVEL_LENGTH:
        yield FieldError(path, f"a level's label can have at most {MAX_LEVEL_LENGTH} characters, not {len(level)}")
    else:
        yield from check_qualified_name(level, path)


def _group_problem(members: Sequence[PodSet]) -> str | None:
    if len(members) != 2:
        return f"must have two pod sets, a leader and its workers, not {len(members)}"
    if all(each.count != 1 for each in members):
        return f"needs a leader: a set of one pod, but its sets have {members[0].count} and {members[1].count}"
    first, second = (annotations_of(each.template) for each in members)
    if any(first.get(key) != second.get(key) for key in (REQUIRED, PREFERRED)):
        return "must ask for the same topology in both of its pod sets"
    return None
