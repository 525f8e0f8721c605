"""Runs PyTorchJobs. A verdict is stored before it is acted on."""

from collections.abc import Iterator
from functools import partial

from roadstead.api.checks import first_fault
from roadstead.api.equivalence import meaning
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.api.pods import REPORTED_PODS
from roadstead.api.pytorch import OPERATOR, OPERATOR_LABEL, PYTORCH_JOBS, PyTorchJob
from roadstead.kinds.limits import expire
from roadstead.kinds.pytorch import render
from roadstead.kinds.pytorch.crew import REPLACEMENTS_ANNOTATION, Crew, mark_of, place_of
from roadstead.kinds.pytorch.status import cut_short, deadline, next_status
from roadstead.kinds.pytorch.validation import SPECS, check_job
from roadstead.kinds.served import Yard
from roadstead.kinds.stopping import STOPPING, SUSPENDED
from roadstead.kube.effects import Effect, Priority, Wake, patch
from roadstead.kube.owner import OwnerController, Visit

_OURS = f"{OPERATOR_LABEL}={OPERATOR}"


class _Autoscaler(Object):
    spec: Json = {}


_SERVICES = Resource("", "v1", "Service", "services", Object, label_selector=_OURS)
AUTOSCALERS = Resource(
    "autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", _Autoscaler, label_selector=_OURS
)


class PyTorchJobRunner:
    def __init__(self, yard: Yard) -> None:
        self._yard = yard
        self.controller = controller = OwnerController(yard.cache, yard.writer, PYTORCH_JOBS, self._steps)
        self._pods = controller.owns(REPORTED_PODS.where(labels=_OURS), "FailedCreatePod")
        self._services = controller.owns(_SERVICES, "FailedCreateService")
        self._autoscalers = controller.owns(AUTOSCALERS, "FailedCreateAutoscaler")

    def _steps(self, visit: Visit[PyTorchJob]) -> Iterator[Effect]:
        job, stored = visit.owner, visit.owner.status
        if not job.ours:
            return
        crew = Crew(job, self._pods.of(job))
        status = next_status(job, crew, visit.now, starting=visit.starting)
        news = [each for each in status.conditions if each not in stored.conditions and each.type != STOPPING]
        told = [
            visit.event(each.reason, each.message, warning=each.type in ("Failed", "Restarting"))
            for each in news
            if each.status == "True" or each.type == SUSPENDED
        ]
        yield from visit.report(
            stored, status, Priority.RELEASE if status.conditions != stored.conditions else Priority.STATUS, told
        )

        if limit := deadline(job, status):
            yield Wake(limit)
        if stored.end:
            yield from self._clean_up(visit, crew)
        elif stored.holds(SUSPENDED) and status.holds(SUSPENDED):
            yield from visit.remove(self._pods, crew.everyone)
            yield from visit.remove(self._services, self._services.of(job))
            yield from visit.remove(self._autoscalers, self._autoscalers.of(job))
        elif not (job.deleting or status.end or status.holds(SUSPENDED) or stored.holds(SUSPENDED)):
            # The hook does not see a change through the scale subresource.
            if fault := first_fault(check_job(job), template=f"{SPECS}: a template"):
                yield from visit.warn("InvalidSpec", fault)
                return
            yield from visit.remove(self._pods, crew.surplus)
            yield from visit.remove(
                self._services, (s for s in self._services.of(job) if not place_of(job, s.metadata.name))
            )
            yield from self._replace_failed(visit, crew) if stored.holds("Restarting") else ()
            yield from self._provide(visit, crew)
            yield from self._provide_autoscaler(visit)

    def _clean_up(self, visit: Visit[PyTorchJob], crew: Crew) -> Iterator[Effect]:
        job, policy = visit.owner, visit.owner.spec.run_policy
        everything = policy.clean_pod_policy == "All" or cut_short(job.status)
        if everything or policy.clean_pod_policy == "Running":
            kept = {pod.metadata.name for pod in crew.everyone if pod.finished and not everything}
            yield from visit.remove(self._pods, (each for each in crew.everyone if each.metadata.name not in kept))
            yield from visit.remove(self._services, (s for s in self._services.of(job) if s.metadata.name not in kept))
        yield from visit.remove(self._autoscalers, self._autoscalers.of(job))
        yield from expire(visit, job.status.completion_time, policy.ttl_seconds_after_finished)

    def _replace_failed(self, visit: Visit[PyTorchJob], crew: Crew) -> Iterator[Effect]:
        failed = list(crew.failed(replaceable=True))
        if crew.uncounted and visit.owner.spec.run_policy.backoff_limit is not None:
            record = " ".join([str(crew.replacements + 1), *map(mark_of, failed)])
            yield patch(
                PYTORCH_JOBS,
                visit.owner,
                {"metadata": {"annotations": {REPLACEMENTS_ANNOTATION: record}}},
                Priority.EVICTION,
            )
        else:
            yield from visit.remove(self._pods, failed)

    def _provide(self, visit: Visit[PyTorchJob], crew: Crew) -> Iterator[Effect]:
        job = visit.owner
        places = [(role, index) for role, spec in job.roles.items() for index in range(spec.count)]
        if any(index not in crew.members[role] for role, index in places) and (pause := self._yard.unpaid(visit)):
            yield pause
            return
        for role, index in places:
            name = job.replica_name(role, index)
            yield from visit.ensure(self._services, name, partial(render.service, job, role, index), Priority.JOB)
            yield from visit.ensure(self._pods, name, partial(render.pod, job, role, index), Priority.JOB)

    def _provide_autoscaler(self, visit: Visit[PyTorchJob]) -> Iterator[Effect]:
        job, policy = visit.owner, visit.owner.spec.elastic_policy
        if not (policy and policy.metrics):
            yield from visit.remove(self._autoscalers, self._autoscalers.of(job))
            return
        wanted, present = render.autoscaler(job, policy), self._autoscalers.own(job, job.metadata.name)
        yield from visit.ensure(self._autoscalers, job.metadata.name, wanted.copy)
        if present and any(meaning(present.spec.get(name)) != meaning(value) for name, value in wanted["spec"].items()):
            yield patch(AUTOSCALERS, present, {"spec": wanted["spec"]}, Priority.STATUS)
