"""An AppWrapper as a queued kind: the pod sets of all its components, with an admission kept in their podSetInfos."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from roadstead.api.appwrapper.inference import POD_INDEX, SUB_GROUP_COUNT, SUB_GROUP_INDEX
from roadstead.api.appwrapper.model import (
    APP_WRAPPERS,
    DEPLOYED,
    PODS_READY,
    QUOTA_RESERVED,
    UNHEALTHY,
    AppWrapper,
    Phase,
    PodSetInfo,
)
from roadstead.api.appwrapper.settings import AppWrapperSettings
from roadstead.api.embedded import plain, raw
from roadstead.api.kueue.placement import TopologyRequest
from roadstead.api.kueue.workload import PodSet
from roadstead.api.model import Json, from_json, patched
from roadstead.kinds.appwrapper.contents import Slot, parts_of, slots_of
from roadstead.kinds.appwrapper.passage import PASSAGE
from roadstead.kinds.appwrapper.ray import hidden_in
from roadstead.kinds.appwrapper.render import pod_template
from roadstead.kinds.appwrapper.training import Training
from roadstead.kinds.appwrapper.validation import miscount
from roadstead.kinds.stopping import holds
from roadstead.kinds.templates import beyond, placement
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit, Scrutiny
from roadstead.queueing.jobs.spelling import read_positive


class QueuedAppWrapper(JobKind[AppWrapper]):
    name = "workload.codeflare.dev/appwrapper"
    resource = APP_WRAPPERS
    passage = PASSAGE
    scrutiny = Scrutiny.NOTHING

    def __init__(self, training: Training, settings: AppWrapperSettings) -> None:
        self._training = training
        self._settings = settings

    def follow(self, wake: Callable[[str], None]) -> None:
        self._training.follow(wake)

    def _slots(self, job: AppWrapper) -> dict[str, Slot]:
        """By the name of the pod set."""
        slots = [slot for part in parts_of(job) for slot in slots_of(part, self._training.pods)]
        if problem := miscount(len(slots)):
            raise ValueError(f"spec.components: {problem}")
        return {_name(job, index): each for index, each in enumerate(slots)}

    def pod_sets(self, job: AppWrapper) -> tuple[PodSet, ...]:
        found, submitters = [], []
        for name, slot in self._slots(job).items():
            template = pod_template(slot, self._settings)
            if slot.pods.path.endswith(".headGroupSpec.template"):
                hidden = hidden_in(slot.part)
                template["spec"]["containers"] += hidden.sidecars
                submitters += [hidden.submitter] if hidden.submitter else []
            ranks = _ranks(slot.pods.annotations)
            found.append(PodSet(name=name, count=slot.pods.count, template=raw(template), topology_request=ranks))
        unlisted = enumerate(submitters, len(found))
        return *found, *(PodSet(name=_name(job, index), count=1, template=raw(each)) for index, each in unlisted)

    def template_path(self, job: AppWrapper, pod_set: str) -> str:
        slot = self._slots(job).get(pod_set)
        return f"{slot.part.path}.{slot.pods.path}" if slot else "spec.components[].template.spec.submitterPodTemplate"

    def state(self, job: AppWrapper) -> JobState:
        conditions, outcome = job.status.conditions, None
        active = holds(conditions, QUOTA_RESERVED) is not None
        if job.status.phase == Phase.SUCCEEDED and not active:
            outcome = Outcome(True, "All its components have succeeded")
        elif job.status.phase == Phase.FAILED and not holds(conditions, DEPLOYED):
            outcome = Outcome(False, why.message if (why := holds(conditions, UNHEALTHY)) else "It has failed")
        ready = holds(conditions, PODS_READY) is not None
        return JobState(suspended=job.spec.suspend, active=active, pods_ready=ready, outcome=outcome)

    def edit(self, job: AppWrapper, edits: Sequence[PodSetEdit]) -> Json:
        changes = {each.name: each.template for each in edits}
        infos: list[list[PodSetInfo]] = [[] for _ in job.spec.components]
        for name, slot in self._slots(job).items():
            wanted = patched(pod_template(slot, self._settings), changes.get(name, {}))
            bare = pod_template(replace(slot, info=PodSetInfo()), self._settings)
            infos[slot.part.index].append(_info(placement(bare), placement(wanted)))
        components = (
            each.replace(pod_set_infos=tuple(own) if any(map(plain, own)) else ())
            for each, own in zip(job.spec.components, infos, strict=True)
        )
        return {"spec": {"components": list(components)}}


def _name(job: AppWrapper, index: int) -> str:
    """It must be a DNS label, though the wrapper's need not be."""
    return f"{job.metadata.name.replace('.', '-')[: 62 - len(str(index))] or 'unnamed'}-{index}"


def _ranks(annotations: dict[str, str]) -> TopologyRequest | None:
    request = TopologyRequest(
        pod_index_label=annotations.get(POD_INDEX, ""),
        sub_group_index_label=annotations.get(SUB_GROUP_INDEX, ""),
        sub_group_count=read_positive(annotations.get(SUB_GROUP_COUNT, "")),
    )
    return request if request.pod_index_label else None


def _info(bare: Json, wanted: Json) -> PodSetInfo:
    present = bare["metadata"] | bare["spec"]
    added: Json = {}
    for name, value in (wanted["metadata"] | wanted["spec"]).items():
        if isinstance(value, list):
            added[name] = [each for each in value if each not in present.get(name, ())]
        else:
            added[name] = beyond(present.get(name, {}), value)
    return from_json(added, PodSetInfo)
