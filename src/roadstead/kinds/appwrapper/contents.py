"""What is in a wrapper: each component's kind and name, and the pods that it would run."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec

from roadstead.api.appwrapper.inference import ROOT, Inferred, Uncountable, apparent, infer, value_at
from roadstead.api.appwrapper.model import AppWrapper, Component, PodSetInfo, WrappedPods
from roadstead.api.checks import shown
from roadstead.api.embedded import plain
from roadstead.api.model import Json, Model, decode
from roadstead.api.trainer.trainjob import TRAIN_JOBS
from roadstead.kinds.appwrapper.allowed import TypeKey
from roadstead.kinds.templates import only

TRAIN_JOB: TypeKey = TRAIN_JOBS.api_version, TRAIN_JOBS.kind


class _Naming(Model):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""


class _Head(Model):
    api_version: str = ""
    kind: str = ""
    metadata: _Naming = msgspec.field(default_factory=_Naming)


@dataclass(frozen=True)
class Part:
    """One component."""

    wrapper: AppWrapper
    index: int
    head: _Head

    @property
    def component(self) -> Component:
        return self.wrapper.spec.components[self.index]

    @property
    def path(self) -> str:
        return f"spec.components[{self.index}]"

    @property
    def type(self) -> TypeKey:
        return self.head.api_version, self.head.kind

    @property
    def name(self) -> str:
        """A generated one follows from the wrapper, so that a second attempt cannot make a second object."""
        naming, recorded = self.head.metadata, self.wrapper.status.component_status[self.index : self.index + 1]
        if naming.name or not (prefix := naming.generate_name[:58]):
            return naming.name
        if recorded and recorded[0].name.startswith(prefix):
            return recorded[0].name
        return prefix + hashlib.sha256(f"{self.wrapper.metadata.uid}/{self.index}".encode()).hexdigest()[:5]

    def manifest(self) -> Json:
        return plain(self.component.template)

    def __str__(self) -> str:
        return f"{self.head.kind} {self.name}"


def parts_of(wrapper: AppWrapper) -> list[Part]:
    """The API server has checked the fields that are read here."""
    return [Part(wrapper, index, decode(each.template, _Head)) for index, each in enumerate(wrapper.spec.components)]


@dataclass(frozen=True)
class Slot:
    """One pod set."""

    part: Part
    pods: WrappedPods
    template: Json
    """As its user wrote it."""
    info: PodSetInfo
    staged: bool


TrainingPods = Callable[[Part], list[tuple[Inferred, Json]]]
"""The pods of a TrainJob, with their templates, which are in its runtime. Raises `Uncountable`."""


def slots_of(part: Part, training: TrainingPods) -> list[Slot]:
    """Raises `Uncountable`, with a path from the wrapper's root."""
    try:
        found = training(part) if part.type == TRAIN_JOB else list(_in_manifest(part))
    except Uncountable as fault:
        raise Uncountable(f"{part.path}.{fault.error.path}", fault.error.problem) from None
    # The infos are in the order of the declared pod sets, if there are any.
    declared = {each.path: each for each in part.component.pod_sets}
    order = {path: index for index, path in enumerate(declared)}
    found.sort(key=lambda each: order.get(each[0].pods.path, len(order)))
    infos = [*part.component.pod_set_infos, *[PodSetInfo()] * len(found)]
    slots = []
    for ((pods, staged), template), info in zip(found, infos, strict=False):
        noted = pods.annotations | declared.get(pods.path, pods).annotations
        slots.append(Slot(part, pods.replace(annotations=noted), template, info, staged))
    return slots


def _in_manifest(part: Part) -> Iterator[tuple[Inferred, Json]]:
    manifest, declared = part.manifest(), part.component.pod_sets
    if (inferred := infer(manifest)) is None:
        counts = {each.path: each.count for each in declared}
        for each in apparent(manifest):
            if counts.get(each.path, -1) < each.count:
                problem = f"would run {each.count} pods of {shown(each.path)}, and must declare at least so many"
                raise Uncountable("podSets", f"this {part.head.kind} {problem}")
        inferred = [Inferred(each.replace(replicas=max(each.count, 0))) for each in declared]
    for pods, staged in inferred:
        template = value_at(manifest, pods.path)
        if not (isinstance(template, dict) and value_at(template, f"{ROOT}.spec.containers")):
            raise Uncountable(
                "podSets" if declared else pods.path, f"{shown(pods.path)} is no pod template with containers"
            )
        yield Inferred(pods, staged), only(template, "metadata", "spec")
