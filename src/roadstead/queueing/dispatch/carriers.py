"""The three sorts of thing that can be sent to a worker: a job, the parent of groups of pods, and plain pods."""

from dataclasses import replace
from typing import Any

from roadstead.api import paths
from roadstead.api.kueue.names import (
    MANAGED,
    MULTIKUEUE,
    PARENT_ANNOTATION,
    PREBUILT_WORKLOAD,
    QUEUE_LABEL,
)
from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, from_json, patched, to_json
from roadstead.api.pods import PODS
from roadstead.api.whole import Document
from roadstead.kube.cache import Cache
from roadstead.queueing.jobs.blueprint import admitted_counts
from roadstead.queueing.jobs.kind import JobKind, PodSetEdit
from roadstead.queueing.jobs.passage import Passage
from roadstead.queueing.jobs.templates import started
from roadstead.queueing.jobs.terms import prebuilt_name
from roadstead.queueing.pods.parent import PodParent

_MAX_LABEL = 63


class Carrier:
    replaceable = False
    """Whether a copy that has gone is made again. Otherwise the job is queued again."""
    tells_readiness = False
    """Whether the job's own life cycle can tell from the mirrored status that its pods are ready."""

    def __init__(self, cache: Cache, resource: Resource[Object], passage: Passage, labels: str = QUEUE_LABEL) -> None:
        self.resource: Resource[Document] = replace(resource, model=Document).where(labels=labels)  # type: ignore[assignment]
        self.stored = cache.informer(self.resource)
        self.passage = passage
        self._model = resource.model

    def _typed(self, job: Document) -> Any:
        return from_json(job, self._model)

    def lead_of(self, job: Document) -> str:
        """For a job with several Workloads, or its copy, the name of the one that it travels with."""
        return ""

    def objection(self, job: Document) -> str:
        """Why it can never be sent."""
        return ""

    def can_leave(self, job: Document) -> bool:
        """Whether a copy may be made of it as it stands."""
        return not job.deleting

    def ended(self, job: Document) -> bool:
        """Whether it, or its copy, has ended for good, so that its Workload is about to finish."""
        return False

    def mirrored(self, job: Document, copy: Document | None) -> Json | None:
        """The status that it should have, or None to leave that alone."""
        return self.passage.mirror(job.whole, copy.whole["status"] if copy else {})

    def _resized(self, job: Document, workload: Workload) -> Json:
        return job.whole

    def packed(self, job: Document, workload: Workload) -> Json:
        """The manifest of its copy."""
        whole, name = self._resized(job, workload), workload.metadata.name
        metadata = {key: whole["metadata"][key] for key in ("name", "namespace", "labels", "annotations")}
        metadata["annotations"].pop("kubectl.kubernetes.io/last-applied-configuration", None)
        copy = patched({"metadata": metadata, "spec": whole["spec"]}, self.passage.marking(None))
        for path in self.passage.left_behind:
            copy = patched(copy, paths.setting(path, None))
        self.passage.pack(copy)
        if not self.lead_of(job):
            copy["metadata"]["annotations"][PREBUILT_WORKLOAD] = name
            if len(name) <= _MAX_LABEL:  # An older Kueue knows only the label.
                copy["metadata"]["labels"][PREBUILT_WORKLOAD] = name
        return copy

    def demand(self, workload: Workload) -> Json:
        """The spec of the Workload's copy."""
        spec: Json = to_json(workload.spec)
        for pod_set, count in zip(spec["podSets"], admitted_counts(workload).values(), strict=True):
            if "minCount" in pod_set:  # It may have been admitted here in part.
                pod_set["count"] = count
                if pod_set["minCount"] >= count:
                    del pod_set["minCount"]
        if restate := self.passage.restate:
            for pod in (each["template"].get("spec", {}) for each in spec["podSets"]):
                pod |= {sort: list(map(restate, pod[sort])) for sort in ("containers", "initContainers") if sort in pod}
        return spec

    def workload_of(self, copy: Document) -> str:
        return self.lead_of(copy) or prebuilt_name(copy)


class JobCarrier(Carrier):
    tells_readiness = True

    def __init__(self, cache: Cache, kind: JobKind[Any], passage: Passage) -> None:
        super().__init__(cache, kind.resource, passage)
        self._kind = kind

    def objection(self, job: Document) -> str:
        if self.passage.abroad(self._typed(job)):
            return ""
        return (
            f"its {self.passage.managed_by} is not {MULTIKUEUE}, which a job is given if its queue has this check"
            " when it is created; create it again"
        )

    def _resized(self, job: Document, workload: Workload) -> Json:
        counts = admitted_counts(workload)
        edits = [PodSetEdit(s.name, {}, counts[s.name]) for s in workload.spec.pod_sets if counts[s.name] < s.count]
        return patched(job.whole, to_json(self._kind.edit(self._typed(job), edits))) if edits else job.whole

    def can_leave(self, job: Document) -> bool:
        """It must not take along what an earlier admission here has added."""
        typed = self._typed(job)
        try:
            as_made = not any(started(each.template) for each in self._kind.pod_sets(typed))
        except ValueError:
            return False
        return as_made and self._kind.state(typed).suspended and not job.deleting

    def ended(self, job: Document) -> bool:
        return self._kind.state(self._typed(job)).outcome is not None


class ParentCarrier(Carrier):
    """A worker gives its groups the Workload names that they have here, since it is told the parent's UID."""

    def __init__(self, cache: Cache, kind: PodParent[Any], passage: Passage) -> None:
        super().__init__(cache, kind.resource, passage)
        self._kind = kind

    def lead_of(self, job: Document) -> str:
        return self._kind.first_group(job)

    def mirrored(self, job: Document, copy: Document | None) -> Json | None:
        return super().mirrored(job, copy) if self.passage.abroad(job) else None


class PodCarrier(Carrier):
    """The pods here stay at their gate, and show how their copies fare."""

    replaceable = True

    def __init__(self, cache: Cache) -> None:
        # The worker works out the priority anew, and refuses a pod that says another.
        passage = Passage(managed_by="", left_behind=("spec.priority",), pack=_orphan, mirror=_pod_status)
        super().__init__(cache, PODS, passage, f"{MANAGED}=true")

    def can_leave(self, job: Document) -> bool:
        return not (job.deleting or _finished(job.whole))

    def mirrored(self, job: Document, copy: Document | None) -> Json | None:
        """A copy that is stopped fails, but the pod that it stands for will have another."""
        return None if (copy and copy.deleting) or not self.can_leave(job) else super().mirrored(job, copy)


def _finished(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def _orphan(pod: Json) -> None:
    pod["metadata"]["annotations"].pop(PARENT_ANNOTATION, None)


def _pod_status(pod: Json, theirs: Json) -> Json:
    """Without addresses, which mean nothing here, and never Unschedulable, for which an autoscaler would add nodes."""
    shown = "phase", "reason", "message", "startTime", "initContainerStatuses", "containerStatuses"
    conditions = [
        {name: value for name, value in each.items() if name != "observedGeneration"}
        for each in theirs.get("conditions", ())
        if each.get("type") != "PodScheduled"
    ]
    gated = [each for each in pod["status"].get("conditions", ()) if each["type"] == "PodScheduled"]
    own = {name: value for name, value in pod["status"].items() if name not in (*shown, "conditions")}
    mirrored = {"phase": "Pending"} | {name: theirs[name] for name in shown if name in theirs}
    return own | mirrored | ({"conditions": [*gated, *conditions]} if gated or conditions else {})
