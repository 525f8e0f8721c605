"""Evictions on either side, workers that are lost or slow, and a manager that dies."""

from contextlib import ExitStack

from tests.dispatch.armada import FOR_EVER, Crew, check_of, named
from tests.support.team import K, condition, holds, says, template
from tests.support.waiting import eventually

SLOW_TO_STOP = {"roadstead.dev/simulated-runtime": "1h", "roadstead.dev/simulated-shutdown": "25s"}


def end(crew, name, pods):
    for pod in pods:
        crew.there[name].api.patch(pod, {"metadata": {"annotations": {"roadstead.dev/simulated-runtime": "0s"}}})


def test_evicted_here_it_holds_its_quota_until_its_pods_are_gone_there(armada):
    crew = Crew(armada, cpu=2, east=2)
    job = crew.send("Job", script=SLOW_TO_STOP)
    workload, pods = crew.runs_on(crew.workload_of(job), "east"), crew.running_pods("east", 2)
    crew.make_room("west", 2)
    crew.api.patch(workload, {"spec": {"active": False}})
    crew.there["east"].pods(0)
    following = crew.workload_of(crew.send("Job", "next"))
    crew.waits(following, "cpu")
    assert holds(crew.api.get(workload), "QuotaReserved") and crew.api.get(job)["spec"]["suspend"]

    for pod in pods:
        crew.there["east"].api.delete(pod, gracePeriodSeconds=0)
    crew.admitted(following)
    assert "clusterName" not in crew.api.get(workload)["status"]
    crew.until(job, lambda latest: not latest["status"].get("active") and not latest["status"].get("terminating"))
    assert "work" not in crew.there["east"].names("Job")


def test_evicted_there_it_moves_and_its_status_survives_a_start_from_the_beginning(armada):
    crew = Crew(armada, east=3)
    job, group = crew.send("Job"), crew.send("Pod", "group", pods=1)
    workload = crew.runs_on(crew.workload_of(job), "east")
    crew.until(group, lambda latest: latest["status"]["phase"] == "Running")
    end(crew, "east", [each for each in crew.running_pods("east", 3) if "work" in each["metadata"]["name"]][:1])
    crew.until(job, lambda latest: latest["status"].get("succeeded") == 1)

    crew.make_room("west", 3)
    crew.there["east"].api.patch(crew.local_queue(), {"spec": {"stopPolicy": "HoldAndDrain"}})
    crew.runs_on(workload, "west")
    assert "evicted on the worker east" in condition(crew.api.get(workload), "Evicted")["message"]
    end(crew, "west", crew.running_pods("west", 3))
    assert crew.reaches(job, "Complete")["status"]["succeeded"] == 2
    crew.until(group, lambda latest: latest["status"]["phase"] == "Succeeded")
    crew.nothing_on("east", "west")


def test_a_worker_that_is_cut_off_loses_its_jobs_and_on_its_return_its_copies(armada):
    crew = Crew(armada, east=6)
    jobs = [crew.send(kind, kind.lower()) for kind in ("Job", "JobSet", "Pod")]
    workloads = [crew.runs_on(crew.workload_of(each), "east") for each in jobs]
    crew.running_pods("east", 6)
    crew.make_room("west", 6)
    with armada.east.cut_off():
        assert "503" in armada.unusable("east", "ClientConnectionFailed")
        crew.until(
            named("AdmissionCheck", "multikueue"), lambda each: says(each, "Active") == ("True", "SomeActiveClusters")
        )
        for each in workloads:
            assert "east has been out of reach for 4s" in condition(crew.runs_on(each, "west"), "Evicted")["message"]
        end(crew, "west", crew.running_pods("west", 6))
        assert {says(crew.reaches(each, "Finished"), "Finished")[1] for each in workloads} == {"Succeeded"}
        crew.running_pods("east", 6)
    crew.nothing_on("east", "west")


def test_a_worker_that_does_not_answer_delays_no_other(armada):
    crew = Crew(armada, east=99, west=99)
    with armada.east.proxy.hold("POST") as held:
        workloads = [crew.workload_of(crew.send("Job", f"job-{n}", pods=1)) for n in range(40)]
        for each in workloads:
            crew.runs_on(each, "west")
        assert held.hits
    eventually(lambda: all(each.status for each in held.hits))
    crew.nothing_on("east")
    assert not crew.ran_on("east")
    for job in crew.api.list("Job", crew.namespace):
        crew.api.delete(job)


def test_a_manager_that_is_killed_between_dispatch_and_choice_runs_nothing_twice(armada):
    crew = Crew(armada, east=4, west=4)
    with armada.east.proxy.pause_watches("/workloads"), armada.west.proxy.pause_watches("/workloads"):
        workloads = [crew.workload_of(crew.send(kind, kind.lower())) for kind in ("Job", "Pod")]
        for team in crew.there.values():
            for each in workloads:
                team.admitted(each)
        armada.operator.kill()
    assert not any("clusterName" in crew.api.get(each)["status"] for each in workloads)

    # And again while a job is on its way, before it has had the answer.
    with ExitStack() as stack:
        held = [stack.enter_context(each.proxy.hold_answer("POST", "/(jobs|pods)$")) for each in armada.workers]
        armada.operator.start()
        eventually(lambda: any(hit.status == 201 for each in held for hit in each.hits))
        armada.operator.kill()
    armada.operator.start()
    chosen = [crew.admitted(each)["status"]["clusterName"] for each in workloads]
    for name in crew.workers:
        eventually(lambda name=name: len(crew.there[name].names("Workload")) == chosen.count(name))
        eventually(lambda name=name: len(crew.ran_on(name)) == 2 * chosen.count(name))
    assert not any(crew.api.get(each)["status"].get("schedulingStats") for each in workloads)


def test_what_a_worker_refuses_or_loses_is_said_and_tried_again(armada):
    crew = Crew(armada, east=1)
    squatter = crew.there["east"].job("work", queue=None, parallelism=0)
    job = crew.job("work", pod=template(annotations=FOR_EVER))
    workload = crew.workload_of(job)
    eventually(lambda: "east refused the Job" in str(crew.api.get(workload).get("status")))
    assert crew.there["east"].api.get(squatter)["metadata"]["uid"] == squatter["metadata"]["uid"]
    crew.there["east"].api.delete(squatter)
    crew.runs_on(workload, "east")
    (first,) = crew.running_pods("east", 1)

    crew.there["east"].api.delete(job)
    eventually(lambda: len(crew.ran_on("east")) == 2)
    assert check_of(crew.runs_on(workload, "east"))["state"] == "Ready"
    assert crew.running_pods("east", 1) != [first]


def test_pods_that_are_deleted_on_the_worker_are_queued_again(armada):
    crew = Crew(armada, east=3)
    crew.send("Pod", "group")
    single = crew.create(
        "Pod", "single", labels={f"{K}queue-name": "main"}, annotations=FOR_EVER, spec=template()["spec"]
    )
    crew.running_pods("east", 3)
    for name in ("group-1", "single"):
        crew.there["east"].api.delete(crew.ref("Pod", name))
    eventually(lambda: len(crew.ran_on("east")) == 6)
    crew.running_pods("east", 3)
    assert not holds(crew.runs_on(crew.workload_of(single), "east"), "Finished")


def test_a_job_that_runs_out_of_time_on_the_worker_does_not_start_again(armada):
    crew = Crew(armada, east=2)
    workload = crew.runs_on(crew.workload_of(crew.send("Job", labels={f"{K}max-exec-time-seconds": "3600"})), "east")
    crew.running_pods("east", 2)
    long_ago = {"lastTransitionTime": "2020-01-01T00:00:00Z"}
    crew.there["east"].api.edit_status(
        workload, lambda status: condition({"status": status}, "Admitted").update(long_ago)
    )
    status = crew.until(workload, lambda latest: not holds(latest, "QuotaReserved"))["status"]
    assert [each["underlyingCause"] for each in status["schedulingStats"]["evictions"]] == [
        "MaximumExecutionTimeExceeded"
    ]


def test_a_worker_that_is_deleted_is_emptied_first(armada):
    crew, east = Crew(armada, east=2), armada.api.get(named("MultiKueueCluster", "east"))
    workload = crew.runs_on(crew.workload_of(crew.send("Job")), "east")
    crew.running_pods("east", 2)
    crew.make_room("west", 2)
    crew.api.delete(east)
    crew.gone(east)
    try:
        assert crew.there["east"].names("Job") == []
        assert "is being removed" in condition(crew.runs_on(workload, "west"), "Evicted")["message"]
    finally:
        crew.api.create(named("MultiKueueCluster", "east") | {"spec": east["spec"]})
