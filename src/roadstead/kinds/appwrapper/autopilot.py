"""Steering clear of nodes that Autopilot has labelled unhealthy, for the pods that use the hardware in question."""

from collections.abc import Iterable, Iterator, Mapping

from roadstead.api.appwrapper.settings import Autopilot, HealthMark
from roadstead.api.core import PodSpec
from roadstead.api.embedded import within
from roadstead.api.equivalence import amounts
from roadstead.api.model import Json, from_json


def marks_for(settings: Autopilot, pod: PodSpec) -> Iterator[HealthMark]:
    """Those that it must heed."""
    holders = [each.resources for each in (*pod.init_containers, *pod.containers)]
    used = {name for each in holders for name, amount in amounts(each.limits | each.requests).items() if amount}
    return (mark for resource, marks in settings.marks.items() if resource in used for mark in marks)


def eviction(settings: Autopilot, pod: PodSpec, node: Mapping[str, str]) -> HealthMark | None:
    """The label, among those of its node, for which it must leave."""
    fatal = (each for each in marks_for(settings, pod) if each.effect == "NoExecute")
    return next((each for each in fatal if node.get(each.key) == each.value), None)


def steer(settings: Autopilot, template: Json) -> None:
    if not settings.inject_anti_affinities:
        return
    marks = list(marks_for(settings, from_json(template["spec"], PodSpec)))
    if barred := _avoiding(each for each in marks if each.effect != "PreferNoSchedule"):
        required = within(
            template, "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"
        )
        required["nodeSelectorTerms"] = [
            term | {"matchExpressions": [*term.get("matchExpressions", ()), *barred]}
            for term in required.get("nodeSelectorTerms") or [{}]
        ]
    if shunned := _avoiding(each for each in marks if each.effect == "PreferNoSchedule"):
        preference = {"weight": settings.prefer_no_schedule_weight, "preference": {"matchExpressions": shunned}}
        affinity = within(template, "spec", "affinity", "nodeAffinity")
        affinity.setdefault("preferredDuringSchedulingIgnoredDuringExecution", []).append(preference)


def _avoiding(marks: Iterable[HealthMark]) -> list[Json]:
    values: dict[str, dict[str, None]] = {}
    for mark in marks:
        values.setdefault(mark.key, {})[mark.value] = None
    return [{"key": key, "operator": "NotIn", "values": list(each)} for key, each in values.items()]
