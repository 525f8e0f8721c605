"""Runs LeaderWorkerSets. Kubernetes makes the pods; this says how many groups there are, and when one is replaced."""

import sys
from collections.abc import Iterator
from functools import partial

from roadstead.api.checks import Errors, first_fault
from roadstead.api.core import SERVICES
from roadstead.api.leaderworkerset import names
from roadstead.api.leaderworkerset.model import LEADER_WORKER_SETS, LeaderWorkerSet
from roadstead.api.leaderworkerset.validation import check_set
from roadstead.api.model import Json, merge_patch
from roadstead.api.nodes import NODE_LABELS
from roadstead.kinds.leaderworkerset import render
from roadstead.kinds.leaderworkerset.adapter import PASSAGE
from roadstead.kinds.leaderworkerset.groups import (
    MEMBER_SETS,
    MEMBERS,
    WORKERS_ANNOTATION,
    Group,
    MemberSet,
    sort_into_groups,
)
from roadstead.kinds.leaderworkerset.restarts import RestartRule
from roadstead.kinds.leaderworkerset.revisions import REVISIONS, Design, History, revision_of
from roadstead.kinds.leaderworkerset.rollout import Step, next_step
from roadstead.kinds.leaderworkerset.status import next_status
from roadstead.kinds.served import Yard
from roadstead.kinds.stopping import holds
from roadstead.kube.effects import Effect, Priority, Wake, delete, patch
from roadstead.kube.owner import PATIENCE, OwnerController, Visit
from roadstead.queueing.jobs.spelling import read_positive

FAILED = "FailedCreate"


class LeaderWorkerSetRunner:
    def __init__(self, yard: Yard) -> None:
        self.controller = controller = OwnerController(yard.cache, yard.writer, LEADER_WORKER_SETS, self._steps)
        self.revisions = controller.owns(REVISIONS, FAILED)
        self._sets = controller.owns(MEMBER_SETS, FAILED, label=names.NAME)
        self._services = controller.owns(SERVICES, FAILED, label=names.NAME)
        self._pods = controller.owns(MEMBERS, FAILED, label=names.NAME)
        self._nodes = yard.cache.informer(NODE_LABELS)
        placed = self._pods.stored.index(lambda pod: [names.EXCLUSIVE in pod.metadata.annotations])
        yard.cache.run_for(self._nodes, lambda: True in placed, self._pods.stored)
        self._nodes.on_live.append(controller.add_all)

    def _steps(self, visit: Visit[LeaderWorkerSet]) -> Iterator[Effect]:
        lws = visit.owner
        if lws.deleting or PASSAGE.abroad(lws):
            return
        if fault := first_fault(_check(lws), template="spec.leaderWorkerTemplate: a template"):
            yield from visit.warn("InvalidSpec", fault)
            return
        history, leaders = History(lws, self.revisions.of(lws)), self._sets.own(lws, lws.metadata.name)
        sets = self._sets.labelled(lws)
        groups = sort_into_groups(leaders, sets, self._pods.labelled(lws)) if leaders else {}
        outdated = {index for index, each in groups.items() if revision_of(each.leader) != history.latest}
        failing = {index: cause for index, each in groups.items() if (cause := _rule(history, each).cause(each))}
        ready = {index for index, each in groups.items() if each.ready and index not in failing}
        step = next_step(lws.spec, _last_step(leaders, history.latest), ready, outdated)

        status = next_status(lws, groups, ready, outdated, step.groups, visit.now)
        risen = (each for each in status.conditions if each.holds and not holds(lws.status.conditions, each.type))
        yield from visit.report(lws.status, status, Priority.STATUS, [visit.event(c.reason, c.message) for c in risen])

        if not (history.wanted.own_subdomains or self._services.named(lws, lws.metadata.name)):
            yield from visit.ensure(self._services, lws.metadata.name, partial(render.service, lws), Priority.EVICTION)
        if history.record is None:
            record = history.new_record()
            told = visit.event("CreatingRevision", f"Revision {history.latest} was made from its spec")
            yield from visit.ensure(self.revisions, record["metadata"]["name"], record.copy, events=[told])
        elif step.groups <= max(lws.spec.replicas, lws.status.replicas):  # The queue learns of surge from the status.
            yield from self._direct(visit, history, leaders, step)
        if leaders is None:
            return

        yield from visit.remove(self._sets, _leaderless(sets, groups))
        settled = leaders.heeded and revision_of(leaders) == history.latest
        for index, group in groups.items():
            if group.leader.deleting or index >= leaders.spec.replicas:
                continue
            if settled and index in outdated and index >= max(leaders.partition, step.partition):
                yield _end(visit, group, "GroupsUpdating", f"it is not of revision {history.latest}")
            elif index in failing:
                yield _end(visit, group, "RecreateGroup", failing[index])
            else:
                yield from self._complete(visit, history, group)
        # Until Kubernetes has seen the rollout through, it may make a leader from an earlier revision again.
        if settled and not outdated and leaders.status.current_revision == leaders.status.update_revision:
            yield from visit.remove(self.revisions, (each for each in history.stored if each is not history.record))

    def _direct(
        self, visit: Visit[LeaderWorkerSet], history: History, leaders: MemberSet | None, step: Step
    ) -> Iterator[Effect]:
        """The template is written only for a new revision: any change to it would have the leaders replaced."""
        lws = visit.owner
        wanted = render.leader_set(lws, history.wanted, history.latest, step)
        if leaders is None:
            yield from visit.ensure(self._sets, lws.metadata.name, wanted.copy, Priority.JOB)
            return
        spec: Json = (
            {} if (leaders.spec.replicas, leaders.partition) == (step.groups, step.partition) else render.pace(step)
        )
        if revision_of(leaders) != history.latest:
            retention = "persistentVolumeClaimRetentionPolicy"
            template = merge_patch(leaders.spec.template, wanted["spec"]["template"])
            spec |= {"template": template, retention: wanted["spec"][retention]}
        marked = all(
            each.items() <= getattr(leaders.metadata, sort).items() for sort, each in wanted["metadata"].items()
        )
        if (spec or not marked) and not leaders.deleting:
            yield patch(MEMBER_SETS, leaders, {"metadata": wanted["metadata"], "spec": spec}, Priority.JOB)

    def _complete(self, visit: Visit[LeaderWorkerSet], history: History, group: Group) -> Iterator[Effect]:
        """Give a leader its Service and its workers."""
        lws, leader, name = visit.owner, group.leader, group.leader.metadata.name
        if _rule(history, group).wants_roll_call(group):
            noted = {"metadata": {"annotations": {WORKERS_ANNOTATION: group.roll_call}}}
            yield patch(MEMBERS, leader, noted, Priority.STATUS)
        if (design := history.design_of(leader)) is None:
            if not group.whole:
                message = f"Group {group.index} cannot get workers: its revision {revision_of(leader)} was deleted"
                yield from visit.warn(FAILED, message)
            return
        under = MEMBERS.owner_reference(leader)
        if design.own_subdomains:
            yield from visit.ensure(self._services, name, partial(render.service, lws, group), under=under)
        awaited = group.leftovers or (lws.spec.startup_policy == "LeaderReady" and not leader.ready)
        if design.leader_worker_template.size > 1 and not (group.worker_set or awaited):
            yield from self._add_workers(visit, design, group)

    def _add_workers(self, visit: Visit[LeaderWorkerSet], design: Design, group: Group) -> Iterator[Effect]:
        leader, domain = group.leader, {}
        if topology := leader.metadata.annotations.get(names.EXCLUSIVE):
            if not (leader.spec.node_name and self._nodes.live):
                return
            node = self._nodes.get(leader.spec.node_name)
            if not (node and topology in node.metadata.labels):
                where = f"its leader is on node {leader.spec.node_name}, which has no label {topology}"
                yield from visit.warn(FAILED, f"Group {group.index} cannot get workers: {where}")
                yield Wake(visit.now + PATIENCE)
                return
            domain[topology] = node.metadata.labels[topology]
        workers = partial(render.worker_set, visit.owner, design, group, domain)
        under = MEMBERS.owner_reference(leader)
        yield from visit.ensure(self._sets, leader.metadata.name, workers, Priority.JOB, under=under)


def _rule(history: History, group: Group) -> RestartRule:
    return RestartRule(history.lws, (history.design_of(group.leader) or history.wanted).leader_worker_template)


def _last_step(leaders: MemberSet | None, revision: str) -> Step:
    if leaders is None:
        return Step(0, 0, 0)
    groups, regular = leaders.spec.replicas, read_positive(leaders.metadata.annotations.get(names.REPLICAS, ""))
    partition = leaders.partition if revision_of(leaders) == revision else sys.maxsize
    return Step(groups, max(groups - (regular or groups), 0), partition)


def _leaderless(sets: list[MemberSet], groups: dict[int, Group]) -> Iterator[MemberSet]:
    """The garbage collector would take these workers too, but only once their leader has quite gone."""
    led = {each.worker_set.key for each in groups.values() if each.worker_set and not each.leader.deleting}
    present = {each.leader.key for each in groups.values()}
    return (each for each in sets if names.GROUP_INDEX in each.metadata.labels and each.key in present - led)


def _end(visit: Visit[LeaderWorkerSet], group: Group, reason: str, why: str) -> Effect:
    told = visit.event(reason, f"Group {group.index} is made anew, since {why}")
    return delete(MEMBERS, group.leader, Priority.EVICTION, foreground=True, events=[told])


def _check(lws: LeaderWorkerSet) -> Errors:
    """Only for what it cannot be run with."""
    yield from (each for each in check_set(lws) if not each.path.startswith("spec.rolloutStrategy"))
