"""Pods with the operator down, killed, misled or configured otherwise."""

import pytest

from tests.queueing.pods import MANAGED, QUEUE, PodTeam, gates, held
from tests.support.api import Api, Refused
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import K, holds
from tests.support.waiting import eventually

PARENT = f"{K}pod-suspending-parent"


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as started:
        yield started


@pytest.fixture
def api(plane):
    return Api(plane.kubeconfig)


@pytest.fixture
def team(api):
    return PodTeam(api)


def test_with_the_operator_down_only_what_would_be_queued_is_refused_and_it_catches_up(plane, team, api):
    defaulted = PodTeam(api)
    with Operator(plane.kubeconfig) as operator:
        team.queue(cpu=9)
        defaulted.queue("default")
        namespace = {"kind": "Namespace", "metadata": {"name": defaulted.namespace}}
        team.until(namespace, lambda latest: "roadstead.dev/default-queue" in latest["metadata"]["labels"])
        jobs = {each: each.started(each.job("job", queue=queue)) for each, queue in ((team, "main"), (defaulted, None))}
        done, deleted, forced = (team.run(team.pod(name)) for name in ("done", "deleted", "forced"))
        workloads = [team.workload_of(each) for each in (done, deleted, forced)]
        early, db = team.member("early"), team.replicated("StatefulSet", "db", 1)
        of_db = team.admitted(team.workload_of(db))
        operator.kill()

        api.delete(team.pod("free", queue=None))
        api.delete(team.replicated("Deployment", "free", 1, queue=None))
        for each, job in jobs.items():
            annotations = job["spec"]["template"]["metadata"]["annotations"]
            assert not gates(each.pod("of-job", queue=None, annotations=annotations, owner=job))
            assert not gates(each.pod("labelled", annotations=annotations, owner=job))
        api.patch(done, {"metadata": {"labels": {"mine": "yes"}, "annotations": {"mine": "yes"}}})
        api.patch(db, {"spec": {"replicas": 0}})
        for attempt in (
            lambda: team.pod("queued"),
            lambda: team.pod("db-0", queue=None, annotations={PARENT: "statefulset"}, owner=db),
            lambda: team.replicated("Deployment", "queued", 1),
            lambda: defaulted.pod("plain", queue=None),
            lambda: api.patch(done, {"metadata": {"labels": {MANAGED: None}}}),
        ):
            with pytest.raises(Refused, match="failed calling webhook"):
                attempt()

        team.end(done)
        api.delete(deleted, gracePeriodSeconds=0)
        api.delete(early)
        api.delete(db)
        api.patch(forced, {"metadata": {"finalizers": None}})
        api.delete(forced, gracePeriodSeconds=0)
        operator.start()
        assert list(map(team.finished, workloads)) == ["Succeeded", *["OwnerNotFound"] * 2]
        team.gone(of_db)
        team.gone(deleted)
        team.gone(early)
        team.uses(1)


def test_lost_held_and_refused_writes(plane, team, api):
    with Proxy(plane) as proxy, Operator(proxy.kubeconfig):
        team.queue(cpu=1)

        # No pod starts on an admission that is not known to be stored.
        with proxy.hold("PATCH", "/workloads/.*/status") as admission:
            first = team.pod("first")
            eventually(lambda: admission.hits)
            assert not proxy.requests("PATCH", "/pods/first")
            ungating = proxy.hold("PATCH", "/pods/first$")

        # While the write that lets it through may yet land, its quota is not given away.
        eventually(lambda: ungating.hits)
        workload = api.patch(team.workload_of(first), {"spec": {"active": False}})
        team.until(workload, lambda latest: holds(latest, "Evicted"))
        second = team.member("second", of=1)
        team.waits(team.group_workload(), "cpu")
        assert holds(api.get(workload), "QuotaReserved")
        lost = proxy.lose_answer("PATCH", "/pods/second$", times=1)

        # A pod that cannot be marked is still stopped.
        with proxy.answer(403, "PATCH", "/pods/first/status"):
            ungating.release()
            team.gone(first)
        team.ungated(second)
        assert lost.hits

        # A finalizer does not wait for a write that is refused.
        with proxy.answer(403, "PATCH", "/workloads/group$"):
            api.delete(team.run(second))
            team.until(second, lambda latest: not held(latest))


def test_all_pods_of_managed_namespaces_can_be_queued(plane, team, api):
    inside = PodTeam(api, {"queued": "yes"})
    settings = {"manageJobsWithoutQueueName": True, "managedJobsNamespaceSelector": {"matchLabels": {"queued": "yes"}}}
    with Operator(plane.kubeconfig, settings):
        assert not gates(team.pod("outside"))
        inside.queue()
        pod, db = inside.pod("plain", queue=None), inside.replicated("StatefulSet", "db", 1, queue=None)
        assert QUEUE in inside.told(pod, "Inadmissible") and QUEUE in inside.told(db, "Inadmissible")
        api.patch(pod, {"metadata": {"labels": {QUEUE: "main"}}})
        inside.ungated(pod)
        assert not gates(inside.pod("of-job", queue=None, owner=inside.started(inside.job("job"))))

        # What was queued is seen to its end, even once its namespace is no longer managed.
        api.patch({"kind": "Namespace", "metadata": {"name": inside.namespace}}, {"metadata": {"labels": None}})
        api.delete(pod)
        inside.gone(pod)


def test_deployments_can_be_queued_without_plain_pods(plane, team):
    with Operator(plane.kubeconfig, {"integrations": {"frameworks": ["deployment"]}}):
        team.queue()
        assert not gates(team.pod("plain"))
        assert "annotations" not in team.replicated("StatefulSet", "db", 1)["spec"]["template"]["metadata"]
        pod = team.pod("web", **team.replicated("Deployment", "web", 1)["spec"]["template"]["metadata"])
        assert gates(pod)
        team.ungated(pod)
