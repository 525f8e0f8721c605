"""LeaderWorkerSets in a queue: one Workload for each group."""

import json
import subprocess
import sys

import pytest

from tests.kinds.lab import HOLD, name_of, refusal
from tests.kinds.serving import L, by_name, gated, image_of, lws_spec, revised, server, uids
from tests.support.team import K, holds
from tests.support.waiting import eventually


def serve(lab, *shape, name="llm", queue="main", priority=None, **options):
    return lab.submit("LeaderWorkerSet", name, lws_spec(*shape, **options), queue=queue, priority=priority)


def through(lab, count, check=lambda pods: True):
    """The pods that are not gated, once there are so many."""

    def attempt():
        pods = [each for each in lab.api.list("Pod", lab.namespace, labelSelector=f"{L}name") if not gated(each)]
        pods = by_name(each for each in pods if "deletionTimestamp" not in each["metadata"])
        assert len(pods) == count, sorted(pods)
        assert check(pods), sorted(pods)
        return [pods]

    return eventually(attempt)[0]


def workloads(lab, lws, count):
    """By the index of the group."""

    def attempt():
        found = lab.workloads_of(lws)
        assert len(found) == count, [name_of(each) for each in found]
        return {int(name_of(each).split("-")[-2]): each for each in found}

    return eventually(attempt)


def sizes(workload):
    return {each["name"]: each["count"] for each in workload["spec"]["podSets"]}


def available(lab, lws, count):
    pods = through(lab, count)
    lab.run(*pods.values())
    lab.reaches(lws, "Available")
    return pods


def test_with_quota_for_two_groups_of_three_two_run_whole(cluster, lab):
    lab.queue(cpu=9)
    lws = serve(lab, 3, 3, leader=server(2))
    found = workloads(lab, lws, 3)
    assert [sizes(each) for each in found.values()] == [{"leader": 1, "worker": 2}] * 3
    lab.pods(9)
    lab.uses(8)
    groups = [each["metadata"]["labels"][f"{L}group-index"] for each in through(lab, 6).values()]
    assert [groups.count(each) for each in set(groups)] == [3, 3]
    command = [sys.executable, "-m", "roadstead", "jobs", f"--kubeconfig={cluster.kubeconfig}", f"-n={lab.namespace}"]
    listed = json.loads(subprocess.check_output([*command, "-o=json"]))["jobs"]
    assert sorted((each["name"], each["state"]) for each in listed) == [("llm", "Admitted")] * 2 + [("llm", "Pending")]


def test_a_group_is_admitted_before_its_workers_exist(lab):
    lab.queue()
    lws = serve(lab, 1, 3, startupPolicy="LeaderReady")
    lab.run(through(lab, 1)["llm-0"])
    lab.uses(3)
    assert sizes(workloads(lab, lws, 1)[0]) == {"main": 3}
    available(lab, lws, 3)


def test_a_group_of_one_can_have_a_leader_template(lab):
    lab.queue()
    available(lab, serve(lab, 1, 1, leader=server(2)), 1)
    lab.uses(2)


def test_a_job_of_higher_priority_evicts_one_group_which_then_comes_back(lab):
    lab.queue(preemption={"withinClusterQueue": "LowerPriority"})
    lws = serve(lab)
    before = available(lab, lws, 4)
    job = lab.job("urgent", 2, priority=lab.priority_class("high", 100))
    lab.started(job)
    left = through(lab, 2)
    assert uids(left.values()).items() <= uids(before.values()).items()
    assert len({each["metadata"]["labels"][f"{L}group-index"] for each in left.values()}) == 1
    lab.end(*lab.pods_of("urgent"))
    available(lab, lws, 4)


def test_scaling_adds_and_deletes_workloads(lab):
    lab.queue(cpu=6)
    lws = serve(lab, 1)
    first = available(lab, lws, 2)
    lab.api.patch(lws, {"spec": {"replicas": 3}}, "scale")
    pods = available(lab, lws, 6)
    lab.api.patch(pods["llm-2-1"], HOLD)
    lab.api.patch(lws, {"spec": {"replicas": 1}}, "scale")
    lab.let_go(pods["llm-2-1"])
    workloads(lab, lws, 1)
    lab.uses(2)
    assert uids(through(lab, 2).values()) == uids(first.values())
    lab.api.delete(lws)
    lab.has("Workload")


@pytest.mark.parametrize("surge", [1, "100%"])
def test_a_surge_group_gets_a_workload_and_one_group_is_always_ready(lab, surge):
    lab.queue()
    lws = serve(lab, 1, rolling={"maxSurge": surge, "maxUnavailable": 0})
    old = available(lab, lws, 2)
    own = workloads(lab, lws, 1)[0]
    lab.api.patch(lws, revised(workerTemplate=server(image="v2")))
    pods = through(lab, 4)
    workloads(lab, lws, 2)
    lab.settled()
    assert uids(old.values()).items() <= uids(through(lab, 4).values()).items()

    lab.run(pods["llm-1"], pods["llm-1-1"])
    pods = through(lab, 4, lambda pods: {image_of(each) for each in pods.values()} == {"v2"})
    assert lab.api.get(lws)["status"]["readyReplicas"] == 1
    lab.run(pods["llm-0"], pods["llm-0-1"])
    assert sorted(through(lab, 2)) == ["llm-0", "llm-0-1"]
    kept = workloads(lab, lws, 1)[0]
    assert kept["metadata"]["uid"] == own["metadata"]["uid"]
    assert "Evicted" not in lab.events(kept)
    lab.until(lws, lambda latest: latest["status"]["replicas"] == 1 and holds(latest, "Available"))


CHANGES = {
    "resources": (revised(workerTemplate=server(2)), 2, 4),
    "more pods": (revised(size=4), 4, 4),
    "a leader": (revised(leaderTemplate=server(3)), 2, 4),
    "fewer pods": (revised(size=1), 1, 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_demand_is_rolled_out_group_by_group(lab, change):
    patch, size, cpu = CHANGES[change]
    lab.queue(cpu=8)
    lws = serve(lab)
    old = set(uids(available(lab, lws, 4).values()).values())
    lab.api.patch(lws, patch)

    def new(pods):
        return [each for each in pods.values() if each["metadata"]["uid"] not in old]

    pods = through(lab, 2 + size, lambda pods: len(new(pods)) == size)
    assert {each["metadata"]["labels"][f"{L}group-index"] for each in new(pods)} == {"1"}
    lab.uses(2 + cpu)
    lab.run(*new(pods))
    lab.run(*through(lab, 2 * size, lambda pods: len(new(pods)) == 2 * size).values())
    lab.uses(2 * cpu)
    lab.reaches(lws, "Available")


def test_a_group_that_has_grown_waits_for_its_quota_while_the_others_serve(lab):
    queue = lab.queue()
    lws = serve(lab)
    old = available(lab, lws, 4)
    lab.api.patch(lws, revised(size=3))
    lab.waits(workloads(lab, lws, 2)[1], "insufficient")
    lab.pods(5)
    assert uids(through(lab, 2).values()) == uids([old["llm-0"], old["llm-0-1"]])
    lab.api.patch(queue, {"spec": {"resourceGroups": lab.groups({"plain": {"cpu": 6}})}})
    through(lab, 5)


@pytest.mark.parametrize("length", [40, 50])
def test_a_long_name_overflows_no_label(lab, length):
    lab.queue()
    available(lab, serve(lab, 1, 3, name="n" * length), 3)


def test_its_terms_are_checked(lab):
    lab.queue()
    assert "queue-name]: 'No_Queue' cannot be the name" in refusal(serve, lab, queue="No_Queue")
    sliced = {f"{K}podset-slice-required-topology": "rack", f"{K}podset-slice-size": "4"}
    assert "a slice of 4 is more than the 2 pods" in refusal(serve, lab, worker=server(annotations=sliced))
    lws = serve(lab, 1, queue="missing")
    lab.pods(2)
    lab.api.patch(lws, {"metadata": {"labels": {f"{K}queue-name": "main"}}})
    available(lab, lws, 2)
    assert "can change only while" in refusal(lab.api.patch, lws, {"metadata": {"labels": {f"{K}queue-name": "b"}}})


def test_a_new_priority_restarts_nothing(lab):
    lab.queue()
    lws = serve(lab, 1, priority=lab.priority_class("low", 1))
    before = available(lab, lws, 2)
    lab.api.patch(lws, {"metadata": {"labels": {f"{K}priority-class": lab.priority_class("high", 9)}}})
    lab.until(workloads(lab, lws, 1)[0], lambda latest: latest["spec"]["priority"] == 9)
    assert uids(lab.pods(2)) == uids(before.values())


def test_a_default_queue_charges_it_once(lab):
    lab.queue("default")
    namespace = {"kind": "Namespace", "metadata": {"name": lab.namespace}}
    lab.until(namespace, lambda latest: "roadstead.dev/default-queue" in latest["metadata"]["labels"])

    def labelled():
        lws = serve(lab, 0, queue=None)
        return lws if f"{K}queue-name" in lws["metadata"].get("labels", {}) else not lab.api.delete(lws)

    lws = eventually(labelled)
    lab.api.patch(lws, {"spec": {"replicas": 1}})
    available(lab, lws, 2)
    assert len(lab.names("Workload")) == 1
