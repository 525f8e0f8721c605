"""LeaderWorkerSet's parts, put together."""

from collections.abc import Iterator
from typing import Any

from roadstead.api.checks import newly_wrong
from roadstead.api.leaderworkerset import names
from roadstead.api.leaderworkerset.model import LEADER_WORKER_SET_KIND, LEADER_WORKER_SETS, LeaderWorkerSet
from roadstead.api.leaderworkerset.validation import check_change, check_set, templates_of
from roadstead.api.model import Json
from roadstead.api.openapi import TemplateSchema
from roadstead.kinds.leaderworkerset import members
from roadstead.kinds.leaderworkerset.adapter import QueuedLeaderWorkerSet
from roadstead.kinds.leaderworkerset.runner import LeaderWorkerSetRunner
from roadstead.kinds.served import Served, Yard, misshapen
from roadstead.kube.admission import Hook, Review, Verdict, differs
from roadstead.queueing.jobs.templates import annotations_of
from roadstead.queueing.jobs.topology import TOPOLOGY_ANNOTATIONS


class ServedLeaderWorkerSet(Served):
    crds = (LEADER_WORKER_SET_KIND,)

    def __init__(self, yard: Yard) -> None:
        runner = LeaderWorkerSetRunner(yard)
        self.queued = [QueuedLeaderWorkerSet(runner.revisions)]
        self.controllers = [runner.controller]

    def hooks(self, schemas: TemplateSchema) -> list[Hook[Any]]:
        def complete(review: Review[LeaderWorkerSet]) -> Verdict:
            errors = misshapen(schemas, review)
            return Verdict(errors) if errors else Verdict(changes=_defaults(review.new))

        # A name that is generated is not yet known to a mutating hook.
        def check(review: Review[LeaderWorkerSet]) -> Verdict:
            new, old = review.new, review.old
            errors = [*newly_wrong(check_set, new, old), *(check_change(new, old) if old else ())]
            return Verdict(errors, warnings=[] if errors else list(_advice(new, old)))

        return [
            Hook("leaderworkerset-defaults", LEADER_WORKER_SETS, complete, mutating=True, condition=differs("spec")),
            Hook("valid-leaderworkerset", LEADER_WORKER_SETS, check, condition=differs("spec", "metadata.annotations")),
            members.HOOK,
        ]


def _defaults(lws: LeaderWorkerSet) -> Json:
    """The API server fills in what is below the maps that are added here."""
    spec: Json = {"rolloutStrategy": {"rollingUpdateConfiguration": {}}}
    if lws.spec.network_config is None:
        spec["networkConfig"] = {"subdomainPolicy": "Shared"}
    if lws.spec.leader_worker_template.restart_policy == "Default":
        spec["leaderWorkerTemplate"] = {"restartPolicy": "None"}
    return {"spec": spec} if lws.spec.leader_worker_template.worker_template else {}


def _advice(lws: LeaderWorkerSet, old: LeaderWorkerSet | None) -> Iterator[str]:
    exclusive = sorted(lws.metadata.annotations.keys() & {names.EXCLUSIVE, names.SUBGROUP_EXCLUSIVE})
    asked = (annotations_of(each) for each in templates_of(lws.spec.leader_worker_template).values())
    if exclusive and any(each.keys() & TOPOLOGY_ANNOTATIONS for each in asked):
        yield f"A queue that places by topology knows nothing of {exclusive[0]}, and groups may then stay Pending."
    if old and lws.spec.leader_worker_template == old.spec.leader_worker_template:
        for key in (names.EXCLUSIVE, names.SUBGROUP_EXCLUSIVE):
            if lws.metadata.annotations.get(key) != old.metadata.annotations.get(key):
                yield f"The change to {key} takes effect with the next change to spec.leaderWorkerTemplate."
