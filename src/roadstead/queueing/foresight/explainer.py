"""The hook that answers an Explanation, with only the names that its caller may read."""

import asyncio
from collections.abc import Iterable
from itertools import islice
from typing import Any

from roadstead.api.checks import did_you_mean, shown
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.kueue.workload import WORKLOADS, Workload
from roadstead.api.meta import FieldError, Object, Resource
from roadstead.api.model import Model, decode, to_json
from roadstead.api.own.explanation import EXPLANATIONS, Answer, Explanation, Question, Schedule
from roadstead.api.own.terms import job_name, read_job_name
from roadstead.kube.access import Access, Caller, Refusal
from roadstead.kube.admission import Hook, Review, Verdict
from roadstead.queueing.admitter import Admitter
from roadstead.queueing.catalog import Catalog
from roadstead.queueing.foresight.drafts import as_new, draft
from roadstead.queueing.foresight.inquiry import Inquiry
from roadstead.queueing.foresight.outlook import Patience
from roadstead.queueing.foresight.timetable import timetable
from roadstead.queueing.jobs.kind import JobKind
from roadstead.queueing.jobs.policy import DEFAULT_QUEUE
from roadstead.queueing.usage.meter import Meter

PATIENCE = 2.5
"""Seconds after which the answer goes out with what has been found."""
SCHEDULE_PATIENCE = 1
"""Less, since a dashboard asks again and again."""
MAX_QUESTIONS = 8
"""At once. They are worked on one at a time, so that admissions keep their pace."""


class _Typed(Model):
    api_version: str = ""
    kind: str = ""


class Explainer:
    def __init__(
        self, catalog: Catalog, admitter: Admitter, meter: Meter, access: Access, queued: Iterable[Any]
    ) -> None:
        self._catalog = catalog
        self._admitter = admitter
        self._meter = meter
        self._access = access
        self._kinds = {kind.resource.kind.lower(): kind for kind in queued}
        self._turn = asyncio.Lock()
        self._questions = 0
        self.hook = Hook("explanation", EXPLANATIONS, self._review, ("CREATE",), mutating=True)

    async def _review(self, asked: Review[Explanation]) -> Verdict:
        question, request = asked.new.spec, asked.request
        if not request.dry_run or asked.new.answer or asked.new.schedule:
            return Verdict([FieldError("answer", "is the operator's to give, and only to --dry-run=server")])
        if sum(map(bool, (question.job, question.manifest, question.schedule))) != 1:
            return Verdict([FieldError("spec", "must have one of job, manifest and schedule")])
        if self._questions >= MAX_QUESTIONS:
            return Verdict([FieldError("answer", "the operator is busy with other questions; ask again shortly")])
        self._questions += 1
        try:
            respond = self._schedule if question.schedule else self._answer
            return await respond(question, request.namespace, request.user_info)
        finally:
            self._questions -= 1

    async def _answer(self, question: Question, namespace: str, caller: Caller) -> Verdict:
        patience = Patience(PATIENCE)
        async with self._turn:
            try:
                workload = self._subject(question, namespace)
            except (ValueError, RecursionError) as error:
                return Verdict([FieldError("spec.job" if question.job else "spec.manifest", str(error))])
            self._meter.tell_budgets()
            answer = await Inquiry(self._catalog, self._admitter, workload, patience).answer()
        return Verdict(changes={"answer": to_json(await self._discreet(answer, caller))})

    async def _schedule(self, question: Question, namespace: str, caller: Caller) -> Verdict:
        found = Schedule()
        for where in ("", namespace):
            if await self._may_read(caller, WORKLOADS, where):
                patience = Patience(SCHEDULE_PATIENCE)
                async with self._turn:
                    self._meter.tell_budgets()
                    found = await timetable(self._catalog, self._admitter, question.schedule, where, patience)
                break
        return Verdict(changes={"schedule": to_json(found)})

    def _subject(self, question: Question, namespace: str) -> Workload:
        """Raises `ValueError`."""
        if question.manifest:
            return self._drafted(question.manifest.encode(), namespace)
        name = read_job_name(question.job)
        kind, _, bare = name.partition("/")
        catalog = self._catalog
        own = catalog.workloads.get(f"{namespace}/{bare}") if kind == "workload" else catalog.current(namespace, name)
        if own:
            return own
        kinds = () if "/" in question.job else (*self._kinds, "pod", "podgroup")
        alike = {each: found for each in kinds if (found := catalog.current(namespace, f"{each}/{bare}"))}
        if len(alike) > 1:
            raise ValueError(f"several jobs are named {bare}; write {' or '.join(f'{each}/{bare}' for each in alike)}")
        if alike:
            return alike.popitem()[1]
        known = (
            job_name(each) for queue in catalog.local_queues_in[namespace] for each in catalog.submitted_to[queue.key]
        )
        hint = did_you_mean(name, islice(known, 500)) or "; `roadstead jobs` lists those that are"
        raise ValueError(f"no {name} is queued in the namespace {namespace}{hint}")

    def _drafted(self, manifest: bytes, namespace: str) -> Workload:
        typed = decode(manifest, _Typed)
        kind = self._kinds.get(typed.kind.lower())
        if not (isinstance(kind, JobKind) or typed.kind == WORKLOADS.kind):
            raise ValueError(f"a {shown(typed.kind)} cannot be explained before it is submitted")
        job = decode(manifest, kind.resource.model if kind else Workload)
        labels = {QUEUE_LABEL: DEFAULT_QUEUE} if self._catalog.local_queues.get(f"{namespace}/{DEFAULT_QUEUE}") else {}
        job = job.replace(metadata=job.metadata.replace(namespace=namespace, labels=labels | job.metadata.labels))
        return draft(self._catalog, kind, job) if kind else as_new(job)

    async def _may_read(self, caller: Caller, resource: Resource[Object], namespace: str) -> bool:
        try:
            return await self._access.may("get", caller, resource, namespace)
        except Refusal:
            return False

    async def _discreet(self, answer: Answer, caller: Caller) -> Answer:
        """A Workload's name tells its job's, so the right to read either will do."""

        async def may_read(namespace: str, kind: str) -> bool:
            resources: list[Resource[Object]] = [
                WORKLOADS,
                *([self._kinds[kind].resource] if kind in self._kinds else []),
            ]
            return any([await self._may_read(caller, each, namespace) for each in resources])

        places = [(each.namespace, each.job.partition("/")[0]) for each in answer.blocked_by]
        distinct = list(dict.fromkeys(places))
        allowed = dict(zip(distinct, await asyncio.gather(*(may_read(*each) for each in distinct)), strict=True))
        blockers = (
            each if allowed[place] else each.replace(job="", namespace="")
            for each, place in zip(answer.blocked_by, places, strict=True)
        )
        return answer.replace(blocked_by=tuple(blockers))
