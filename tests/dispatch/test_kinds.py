"""Every kind, sent by the one mechanism."""

import json
import re
from collections import Counter
from itertools import cycle, islice

import pytest

from tests.dispatch.armada import CHECK, FOR_EVER, Crew, check_of
from tests.kinds.samples import FINITE
from tests.support.callers import fetch, token_for
from tests.support.team import K, condition, holds, says, template
from tests.support.waiting import eventually

SENT_ENDLESS = "RayCluster", "RayJob", "RayService", "LeaderWorkerSet"
MULTIKUEUE = f"{K}multikueue"


@pytest.mark.parametrize(("count", "room"), [(32, 10), pytest.param(200, 20, marks=pytest.mark.thorough)])
def test_jobs_of_mixed_kinds_each_run_on_one_worker_only(armada, count, room):
    crew, at_once = Crew(armada, cpu=3 * room, east=room, west=room), {"roadstead.dev/simulated-runtime": "1s"}
    kinds = [*SENT_ENDLESS * 2, *islice(cycle(FINITE), count - 8)]
    jobs = {
        f"j{n:03}": crew.send(kind, f"j{n:03}", pods=1, script=at_once if kind in FINITE else None)
        for n, kind in enumerate(kinds)
    }

    def over():
        workloads = crew.api.list("Workload", crew.namespace)
        ends = Counter(says(each, "Finished") or says(each, "Admitted") for each in workloads)
        assert ends == {("True", "Succeeded"): count - 8, ("True", "Admitted"): 8}
        return workloads

    workloads = eventually(over, timeout=280, interval=1)
    chosen = {each["metadata"]["ownerReferences"][0]["name"][:4]: each["status"]["clusterName"] for each in workloads}
    assert chosen.keys() == jobs.keys() and set(chosen.values()) == {"east", "west"}

    def each_ran_once():
        ran = sorted((pod[:4], name) for name in crew.workers for pod, _ in crew.ran_on(name))
        assert ran == sorted(chosen.items())
        return True

    eventually(each_ran_once)
    assert {each["status"]["phase"] for each in crew.api.list("Pod", crew.namespace)} == {"Succeeded"}
    assert len(crew.names("Pod")) == kinds.count("Pod") and len(crew.names("Job")) == kinds.count("Job")
    for kind, end in {
        "Job": "Complete",
        "JobSet": "Completed",
        "TrainJob": "Complete",
        "PyTorchJob": "Succeeded",
    }.items():
        assert all(holds(each, end) for each in crew.api.list(kind, crew.namespace)), kind
    assert {each["status"]["phase"] for each in crew.api.list("AppWrapper", crew.namespace)} == {"Succeeded"}
    listed = json.loads(armada.roadstead("jobs", "-n", crew.namespace, "-o", "json"))["jobs"]
    assert {each["name"]: each["cluster"] for each in listed} == chosen

    for job in (each for each in jobs.values() if each["kind"] in SENT_ENDLESS):
        crew.api.delete(job)
    crew.nothing_on("east", "west")


def test_a_job_says_why_it_waits_and_then_shows_how_its_copy_fares(armada):
    crew = Crew(armada)
    crew.api.patch(
        {"kind": "ResourceFlavor", "metadata": {"name": crew.named("plain")}},
        {"spec": {"nodeLabels": {"only": "here"}}},
    )
    job = crew.job(
        "train",
        priority=crew.priority_class("low", 1),
        parallelism=2,
        completions=2,
        ttlSecondsAfterFinished=0,
        pod=template(annotations=FOR_EVER),
    )
    assert job["spec"]["managedBy"] == MULTIKUEUE
    workload = crew.until(crew.workload_of(job), lambda latest: str(latest.get("status")).count("says: ") == 2)
    assert workload["status"]["nominatedClusterNames"] == ["east", "west"]
    assert "west says: pod set main: insufficient quota" in check_of(workload)["message"]
    assert crew.there["east"].names("Job") == []

    high = crew.priority_class("high", 7)
    crew.api.patch(job, {"metadata": {"labels": {f"{K}priority-class": high}}})
    crew.there["west"].until(workload, lambda latest: latest["spec"]["priority"] == 7)
    crew.make_room("west", 2)
    assert "nominatedClusterNames" not in crew.runs_on(workload, "west")["status"]
    crew.until(job, lambda latest: latest["status"].get("ready") == 2 and latest["status"].get("startTime"))
    crew.reaches(workload, "PodsReady")
    crew.nothing_on("east")
    copy = crew.there["west"].api.get(job)
    assert copy["metadata"]["labels"][f"{K}multikueue-origin"] == "multikueue"
    assert not {"managedBy", "ttlSecondsAfterFinished"} & copy["spec"].keys()
    assert "nodeSelector" not in copy["spec"]["template"]["spec"]
    assert "west" in armada.roadstead("jobs", "-n", crew.namespace).splitlines()[1].split()

    scraper = token_for(crew, {"nonResourceURLs": ["/metrics"]})
    counted = [
        line
        for line in fetch(armada.operator.url("metrics"), token=scraper).text.splitlines()
        if crew.namespace in line
    ]
    assert sorted(
        re.findall(r'^multikueue_workloads_(\w+)_total{cluster="(\w+)".* 1.0$', "\n".join(counted), re.M)
    ) == [("admitted", "west"), ("dispatched", "east"), ("dispatched", "west")]

    crew.api.delete(job)
    crew.nothing_on("west")


def test_the_groups_of_a_leader_worker_set_stay_together_and_follow_its_spec(armada):
    crew = Crew(armada, east=6)
    lws = crew.send("LeaderWorkerSet")
    crew.running_pods("east", 2)
    crew.make_room("west", 6)
    crew.api.patch(lws, {"spec": {"replicas": 3}})
    crew.running_pods("east", 6)
    crew.until(lws, lambda latest: latest["status"].get("readyReplicas") == 3)
    for workload in crew.workloads_of(lws):
        crew.reaches(crew.runs_on(workload, "east"), "PodsReady")
    assert crew.names("StatefulSet") == [] and not crew.ran_on("west")

    crew.api.patch(lws, {"spec": {"replicas": 2}})
    crew.running_pods("east", 4)
    eventually(lambda: len(crew.there["east"].names("Workload")) == 2)

    crew.make_room("east", 0)
    hold = {"spec": {"stopPolicy": "HoldAndDrain"}}
    crew.there["east"].api.patch(crew.local_queue(), hold)
    crew.running_pods("west", 4)
    crew.nothing_on("east")


def test_a_pod_group_keeps_its_pods_here_and_a_failed_one_can_be_replaced(armada):
    crew = Crew(armada, east=2)
    first = crew.send("Pod")
    workload = crew.reaches(crew.runs_on(crew.ref("Workload", "work"), "east"), "PodsReady")
    mirrored = crew.until(first, lambda latest: latest["status"]["phase"] == "Running")
    assert mirrored["spec"]["schedulingGates"] and "podIP" not in mirrored["status"]

    fail = {"roadstead.dev/simulated-runtime": "0s", "roadstead.dev/simulated-exit-code": "3"}
    crew.there["east"].api.patch(first, {"metadata": {"annotations": fail}})
    crew.until(first, lambda latest: latest["status"]["phase"] == "Failed")
    metadata = {key: first["metadata"][key] for key in ("labels", "annotations")}
    again = crew.create("Pod", "again", spec=template()["spec"], **metadata)
    crew.until(again, lambda latest: latest["status"]["phase"] == "Running")

    for pod in crew.running_pods("east", 2):
        crew.there["east"].api.patch(pod, {"metadata": {"annotations": {"roadstead.dev/simulated-runtime": "0s"}}})
    assert says(crew.reaches(workload, "Finished"), "Finished")[1] == "Succeeded"
    crew.nothing_on("east")


def test_a_ray_service_takes_its_applications_along_and_one_in_a_local_queue_is_left_alone(armada):
    crew = Crew(armada, west=2)
    service = crew.send("RayService")
    crew.runs_on(crew.workload_of(service), "west")
    crew.running_pods("west", 2)
    assert len(crew.there["west"].names("Workload")) == 1
    crew.api.patch(service, {"spec": {"serveConfigV2": "applications: [{name: a}]"}})
    crew.there["west"].until(service, lambda latest: "name: a" in latest["spec"]["serveConfigV2"])
    crew.until(service, lambda latest: latest.get("status", {}).get("pendingServiceStatus"))
    assert crew.names("RayCluster") == []

    crew.queue("here")
    local = crew.send("RayService", "local", labels={f"{K}queue-name": "here"})
    assert "managedBy" not in local["spec"] and not local["spec"]["rayClusterConfig"].get("suspend")
    crew.admitted(crew.workload_of(local))
    assert len(crew.names("RayCluster")) == 1


def test_what_cannot_be_sent_is_rejected_with_the_cause(armada):
    crew = Crew(armada, east=9)
    causes = {
        "its spec.managedBy is not": crew.workload_of(crew.job("own", managedBy="example.com/other")),
        "elastic": crew.workload_of(crew.job("elastic", annotations={f"{K}elastic-job": "true"})),
        "StatefulSet cannot": crew.workload_of(crew.send("StatefulSet")),
        "no job": crew.workload("bare"),
    }
    for cause, workload in causes.items():
        latest = crew.until(workload, lambda latest: not latest["spec"]["active"] and holds(latest, "Evicted"))
        assert cause.lower() in condition(latest, "Evicted")["message"].lower()
    crew.nothing_on("east")


def test_topology_is_left_to_the_worker(armada):
    crew = Crew(armada)
    levels = {"levels": [{"nodeLabel": "roadstead.dev/rack"}]}
    racks = {"nodeLabels": {"roadstead.dev/simulated": "true"}, "topologyName": crew.named("racks")}
    for team, checks in ((crew, [{"name": CHECK}]), (crew.there["east"], [])):
        team.create_global("Topology", "racks", spec=levels)
        team.flavor("racked", **racks)
        strategy = {"admissionChecksStrategy": {"admissionChecks": checks}} if checks else {}
        team.reaches(team.queue("racked", quotas={"racked": {"cpu": 2}}, **strategy), "Active")
    wish = {f"{K}podset-required-topology": "roadstead.dev/rack", "roadstead.dev/simulated-runtime": "1h"}
    job = crew.job("racked", queue="racked", parallelism=2, completions=2, pod=template(annotations=wish))
    (given,) = crew.runs_on(crew.workload_of(job), "east")["status"]["admission"]["podSetAssignments"]
    assert given["delayedTopologyRequest"] == "Ready" and "topologyAssignment" not in given
    assert len({each["spec"]["nodeSelector"]["roadstead.dev/rack"] for each in crew.running_pods("east", 2)}) == 1


def test_a_job_goes_at_the_size_that_the_manager_admits(armada):
    crew = Crew(armada, cpu=5, east=20)
    for name, wanted, pods in (("whole", 3, 3), ("least", 6, 5)):
        size = {"parallelism": wanted, "completions": 6, "annotations": {f"{K}job-min-parallelism": "2"}}
        crew.job(name, pod=template(annotations=FOR_EVER), **size)
        crew.running_pods("east", pods)


def test_a_job_that_has_left_its_queue_for_one_that_cannot_send_it_holds_no_quota(armada):
    crew = Crew(armada, cpu=0)
    crew.queue("here")
    job = crew.send("Job")
    crew.api.patch(job, {"metadata": {"labels": {f"{K}queue-name": "here"}}})
    latest = crew.until(
        crew.workload_of(job), lambda each: not (each["spec"]["active"] or holds(each, "QuotaReserved"))
    )
    assert "create it again" in condition(latest, "Evicted")["message"]
