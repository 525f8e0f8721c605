"""Finding, holding, releasing and cancelling work alike for every kind. The pods are simulated."""

import pytest

from roadstead.api.kueue.configuration import Configuration
from roadstead.daily import control
from roadstead.daily.finding import NoSuchJob, find
from roadstead.daily.jobs import gather_jobs
from roadstead.daily.kinds import KINDS
from roadstead.daily.mirror import Mirror
from roadstead.daily.pods import pods_of, rank_of
from roadstead.errors import RoadsteadError
from roadstead.kube.client import Client
from roadstead.kube.credentials import find_credentials
from roadstead.operator.families import families
from tests.kinds.samples import ENDLESS, FINITE, runtime, sample
from tests.support.team import K, holds
from tests.support.waiting import eventually_async

RANKS = {
    "JobSet": ["workers-0-0", "workers-1-0"],
    "TrainJob": ["0", "1"],
    "PyTorchJob": ["worker-0", "worker-1"],
    "LeaderWorkerSet": ["0-0", "0-1"],
    "StatefulSet": ["0", "1"],
    "Pod": ["0", "1"],
}


@pytest.fixture
async def mirror(seat):
    async with Client(find_credentials(seat.kubeconfig, None)) as client, Mirror(client) as watching:
        yield watching


def submit(seat, kind, name, labels={}):  # noqa: B006
    labels, script = {f"{K}queue-name": "main"} | labels, {"roadstead.dev/simulated-runtime": "1h"}
    for manifest in sample(kind, name, seat.team.namespace, labels, script=script):
        seat.team.api.create(manifest)


async def test_every_kind_is_found_held_released_and_cancelled(seat, mirror):
    namespace, kinds = seat.team.namespace, {f"my-{kind.lower()}": kind for kind in (*FINITE, *ENDLESS)}
    queue = seat.team.queue(cpu=100)
    seat.team.api.create(runtime(namespace))
    for name, kind in kinds.items():
        submit(seat, kind, name)

    async def pods(name):
        try:
            return [each for each in await pods_of(mirror, await find(mirror, namespace, name)) if not each.finished]
        except NoSuchJob:
            return []

    async def all_run():
        for name in kinds:
            assert [(each.status.phase, each.deleting) for each in await pods(name)] == [("Running", False)] * 2, name
        return True

    async def act(action, names):
        for name in names:
            await action(mirror, await find(mirror, namespace, name))

    def quota_is_held_by(count):
        return eventually_async(lambda: seat.team.api.get(queue)["status"]["reservingWorkloads"] == count, interval=0.2)

    await eventually_async(all_run, interval=0.5)
    for name, kind in kinds.items():
        ranks = [rank_of(each, name) for each in await pods(name)]
        assert ranks == RANKS.get(kind, ranks) and len(set(ranks)) == 2, name
        assert ("head" in ranks) == kind.startswith("Ray")

    with pytest.raises(RoadsteadError, match="bare pods cannot start again"):
        await act(control.hold, ["my-pod"])
    with pytest.raises(RoadsteadError, match="is part of trainjob/my-trainjob"):
        await act(control.cancel, ["jobset/my-trainjob"])
    stoppable = kinds.keys() - {"my-pod"}
    await act(control.hold, stoppable)
    await quota_is_held_by(1)

    async def all_are_held():
        states = {each.name: each.state for each in (await gather_jobs(mirror, namespace)).jobs}
        return all(states[name] == "Held" for name in stoppable - {"my-deployment"})

    await eventually_async(all_are_held, interval=0.2)
    await act(control.release, stoppable)
    await eventually_async(all_run, interval=0.5)

    await act(control.cancel, kinds)
    await quota_is_held_by(0)
    await eventually_async(lambda: not (seat.pods() or seat.team.api.list("Workload", namespace)), interval=0.2)


async def test_a_held_job_lets_others_pass_and_then_has_its_old_place(seat, mirror):
    team = seat.team
    team.queue(cpu=2, queueingStrategy="StrictFIFO")
    blocker = team.admitted(team.workload("blocker", cpu=2))
    submit(seat, "Pod", "group")
    group = await eventually_async(lambda: seat.stored("Workload", "group"))
    await control.hold(mirror, await find(mirror, team.namespace, "podgroup/group"))
    team.waits(group, "It is held")
    second = team.workload("second", cpu=2)
    team.finish(blocker)
    team.admitted(second)

    third = team.waits(team.workload("third", cpu=2))
    await control.release(mirror, await find(mirror, team.namespace, "group"))
    team.waits(group, "insufficient unused quota")
    team.finish(second)
    team.admitted(group)
    assert not holds(team.api.get(third), "Admitted") and len(seat.pods()) == 2


async def test_a_name_that_two_kinds_have_and_a_job_that_gets_no_workload(seat, mirror):
    namespace = seat.team.namespace
    for kind in ("JobSet", "PyTorchJob"):
        submit(seat, kind, "twin", {f"{K}priority-class": "unheard-of"})
    with pytest.raises(NoSuchJob, match="write jobset/twin or pytorchjob/twin"):
        await find(mirror, namespace, "twin")
    assert (await find(mirror, namespace, "JobSets/twin")).kind == "JobSet"

    async def both_say_why():
        jobs = (await gather_jobs(mirror, namespace)).jobs
        return [(each.state, "unheard-of doesn't exist" in each.message) for each in jobs] == [("Pending", True)] * 2

    await eventually_async(both_say_why)


def test_every_kind_that_can_be_queued_is_known_by_name():
    queued = {each.qualified_name for family in families(Configuration()) for each in family.jobs}
    assert queued and queued <= {each.qualified_name for each in KINDS.values()}
