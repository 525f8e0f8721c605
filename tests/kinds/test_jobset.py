import hashlib
from functools import partial

import pytest

from tests.kinds.lab import HOLD, J, name_of, replicated
from tests.support.team import K, condition, holds, says, template

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def counts(jobset, name="workers"):
    return next((each for each in jobset.get("status", {}).get("replicatedJobsStatus", ()) if each["name"] == name), {})


def attempt(number, label="restart-attempt"):
    return lambda job: job["metadata"]["labels"][J + label] == str(number)


def belongs(jobset, job):
    return job["metadata"]["labels"][f"{J}jobset-uid"] == jobset["metadata"]["uid"]


def mounting(volume):
    pod = template()
    pod["spec"]["containers"][0]["volumeMounts"] = [{"name": volume, "mountPath": "/data"}]
    return pod


def test_its_jobs_are_numbered_and_named_and_it_completes_with_them(lab):
    jobs = replicated("lead"), replicated("a", 2, groupName="crew"), replicated("b", 2, groupName="crew")
    jobset = lab.jobset("js", *jobs, spec={"coordinator": {"replicatedJob": "lead"}})
    lab.has("Job", "js-lead-0", "js-a-0", "js-a-1", "js-b-0", "js-b-1")

    job = lab.child("Job", "js-b-1")
    marks = {
        "jobset-name": "js",
        "jobset-uid": jobset["metadata"]["uid"],
        "replicatedjob-name": "b",
        "job-index": "1",
        "replicatedjob-replicas": "2",
        "job-global-index": "4",
        "global-replicas": "5",
        "group-name": "crew",
        "job-group-index": "3",
        "group-replicas": "4",
        "job-key": hashlib.sha1(f"{lab.namespace}/js-b-1".encode()).hexdigest(),
        "restart-attempt": "0",
        "coordinator": "js-lead-0-0.js",
    }
    for metadata in (job["metadata"], job["spec"]["template"]["metadata"]):
        for sort in ("labels", "annotations"):
            assert {key: metadata[sort][J + key] for key in marks} == marks
    assert (job["spec"]["completionMode"], job["spec"]["template"]["spec"]["subdomain"]) == ("Indexed", "js")
    service = lab.child("Service", "js")["spec"]
    assert (service["clusterIP"], service["selector"], service["publishNotReadyAddresses"]) == (
        "None",
        {f"{J}jobset-name": "js"},
        True,
    )

    lab.run(*(pods := lab.pods(5)))
    lab.until(jobset, lambda latest: (counts(latest, "a").get("ready"), counts(latest, "a").get("active")) == (2, 2))
    lab.end(*pods)
    done = lab.reaches(jobset, "Completed")
    assert (done["status"]["terminalState"], done["status"]["restarts"]) == ("Completed", 0)
    assert [each["type"] for each in done["status"]["conditions"]] == ["Completed"]
    assert lab.told(jobset, "AllJobsCompleted")


def test_success_of_the_target_removes_the_jobs_that_still_run_and_the_ttl_removes_the_rest(lab):
    policy = {"operator": "Any", "targetReplicatedJobs": ["lead"]}
    jobset = lab.jobset("js", replicated("lead", 2), replicated(), spec={"successPolicy": policy})
    lab.end(*lab.pods_of("js-lead-1"))
    lab.reaches(jobset, "Completed")
    lab.has("Job", "js-lead-1")
    lab.api.patch(jobset, {"spec": {"ttlSecondsAfterFinished": 1}})
    lab.gone(jobset)
    lab.has("Service")


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({}, "FailedJobs"),
        ({"failurePolicy": {}}, "ReachedMaxRestarts"),
        ({"failurePolicy": {"maxRestarts": 3, "rules": [{"action": "FailJobSet"}]}}, "FailJobSetFailurePolicyAction"),
    ],
)
def test_it_fails_and_names_the_job(lab, spec, reason):
    jobset = lab.jobset("js", replicated(replicas=2), spec=spec)
    lab.end(*lab.pods_of("js-workers-1"), code=1)
    failed = condition(lab.reaches(jobset, "Failed"), "Failed")
    assert failed["reason"] == reason and "js-workers-1" in failed["message"]
    lab.has("Job", "js-workers-1")


def test_restarts_follow_the_first_rule_that_matches_and_only_some_count(lab):
    free = {"action": "RestartJobSetAndIgnoreMaxRestarts", "targetReplicatedJobs": ["spot"]}
    rules = [
        {"action": "FailJobSet", "onJobFailureReasons": ["DeadlineExceeded"]},
        {"action": "FailJobSet", "onJobFailureMessagePatterns": ["(x+)+y"]},
        free | {"name": "spot", "onJobFailureMessagePatterns": ["(?i)BACKOFF"]},
    ]
    jobset = lab.jobset(
        "js", replicated("spot"), replicated(), spec={"failurePolicy": {"maxRestarts": 1, "rules": rules}}
    )
    lab.end(*lab.pods_of("js-spot-0"), code=1)
    lab.child("Job", "js-workers-0", attempt(1))
    latest = lab.api.get(jobset)
    assert says(latest, "RestartingJobSet") == ("True", "FailurePolicy_spot")
    assert "restartsCountTowardsMax" not in latest["status"]

    lab.run(*lab.pods(2, f"{J}restart-attempt=1"))
    lab.until(jobset, lambda latest: says(latest, "RestartingJobSet") == ("False", "JobsReady"))
    lab.end(*lab.pods_of("js-workers-0"), code=1)
    lab.end(*lab.pods(1, f"{J}restart-attempt=2,job-name=js-workers-0"), code=1)
    status = lab.reaches(jobset, "Failed")["status"]
    assert (status["restarts"], status["restartsCountTowardsMax"]) == (2, 1)
    assert "js-workers-0" in lab.told(jobset, "RestartJobSetFailurePolicyAction")


def test_a_rule_can_restart_one_job_out_of_the_same_budget(lab):
    policy = {"maxRestarts": 1, "rules": [{"action": "RestartJob"}]}
    jobset = lab.jobset("js", replicated(replicas=2), spec={"failurePolicy": policy})
    bystander = lab.child("Job", "js-workers-0")
    lab.end(*lab.pods_of("js-workers-1"), code=1)
    lab.child("Job", "js-workers-1", attempt(1, "job-restart-attempt"))
    assert lab.api.get(bystander)["metadata"]["uid"] == bystander["metadata"]["uid"]
    assert counts(lab.api.get(jobset))["jobRestarts"] == [0, 1]
    lab.end(*lab.pods_of("js-workers-0"), code=1)
    assert says(lab.reaches(jobset, "Failed"), "Failed") == ("True", "ReachedMaxRestarts")


@pytest.mark.parametrize("strategy", ["Recreate", "BlockingRecreate"])
def test_only_a_blocking_restart_waits_for_all_the_old_jobs(lab, strategy):
    policy = {"maxRestarts": 1, "restartStrategy": strategy}
    jobset = lab.jobset("js", replicated(replicas=2), spec={"failurePolicy": policy})
    slow = lab.api.patch(lab.child("Job", "js-workers-0"), HOLD)
    failing = lab.child("Job", "js-workers-1")
    lab.end(*lab.pods_of("js-workers-1"), code=1)
    lab.gone(failing)
    if strategy == "Recreate":
        lab.child("Job", "js-workers-1", attempt(1))
    else:
        lab.settled()
        assert lab.names("Job") == ["js-workers-0"]
    lab.let_go(slow)
    lab.pods(2, f"{J}restart-attempt=1")
    assert lab.api.get(jobset)["status"]["restarts"] == 1


def test_jobs_wait_for_what_they_depend_on(lab):
    jobs = replicated("fetch"), replicated("serve", after={"fetch": "Complete"}), replicated(after={"serve": "Ready"})
    jobset = lab.jobset("js", *jobs)
    lab.run(*(fetching := lab.pods(1)))
    lab.until(jobset, lambda latest: counts(latest, "fetch").get("ready"))
    assert lab.names("Job") == ["js-fetch-0"]
    lab.end(*fetching)
    serving = lab.pods_of("js-serve-0")
    assert lab.names("Job") == ["js-fetch-0", "js-serve-0"]
    lab.run(*serving)
    lab.child("Job", "js-workers-0")


def test_a_suspended_one_makes_all_its_jobs_and_resumes_them_in_order(lab):
    spec = {"suspend": True, "startupPolicy": {"startupPolicyOrder": "InOrder"}}
    jobset = lab.jobset("js", replicated("driver"), replicated(), spec=spec)
    lab.until(jobset, lambda latest: counts(latest).get("suspended") and holds(latest, "Suspended"))
    lab.api.patch(jobset, {"spec": {"suspend": False}})
    driver = lab.pods_of("js-driver-0")
    assert lab.child("Job", "js-workers-0")["spec"]["suspend"]
    assert holds(lab.api.get(jobset), "StartupPolicyInProgress")
    lab.run(*driver)
    lab.run(*lab.pods_of("js-workers-0"))
    latest = lab.reaches(jobset, "StartupPolicyCompleted")
    assert (says(latest, "Suspended"), holds(latest, "StartupPolicyInProgress")) == (("False", "ResumeJobs"), False)


def test_claims_are_mounted_where_they_are_named_and_only_retained_ones_outlive_it(lab):
    policies = [
        {"templates": [{"metadata": {"name": "scratch"}, "spec": CLAIM}]},
        {"templates": [{"metadata": {"name": "keep"}, "spec": CLAIM}], "retentionPolicy": {"whenDeleted": "Retain"}},
    ]
    jobs = replicated("a", pod=mounting("scratch")), replicated("b", pod=mounting("keep"))
    for _ in range(2):  # The second finds the claim that the first has left.
        jobset = lab.jobset("js", *jobs, spec={"volumeClaimPolicies": policies})
        job = lab.child("Job", "js-a-0", partial(belongs, jobset))
        volumes = job["spec"]["template"]["spec"]["volumes"]
        assert volumes == [{"name": "scratch", "persistentVolumeClaim": {"claimName": "scratch-js"}}]
        lab.has("PersistentVolumeClaim", "keep-js", "scratch-js")
        lab.api.delete(jobset)
        lab.has("PersistentVolumeClaim", "keep-js")


def test_one_that_another_controller_manages_is_left_alone(lab):
    jobset = lab.jobset("theirs", spec={"managedBy": "example.com/other"})
    lab.settled()
    assert (lab.names("Job", f"{J}jobset-name=theirs"), lab.api.get(jobset).get("status")) == ([], None)


def test_no_child_is_made_once_its_deletion_has_begun(lab):
    jobset = lab.jobset("js", replicated(replicas=3))
    lab.pods(3)
    held = lab.api.patch(lab.child("Job", "js-workers-0"), HOLD)
    lab.api.delete(jobset, "Foreground")
    lab.has("Job", "js-workers-0")
    lab.has("Service")
    lab.settled()
    assert (lab.names("Job"), lab.names("Service")) == (["js-workers-0"], [])
    lab.let_go(held)
    lab.gone(jobset)


def test_what_keeps_a_job_from_being_made_shows_on_the_jobset(lab):
    wrong = lab.jobset("wrong", replicated(pod=mounting("nothing")))
    assert "volumeMounts[0].name" in lab.told(wrong, "JobCreationFailed")
    squatter = lab.job("taken-workers-0", queue=None, suspend=True)
    taken = lab.jobset("taken")
    assert "belongs to something else" in lab.told(taken, "JobCreationFailed")
    lab.api.delete(squatter)
    lab.pods_of("taken-workers-0")


# In a queue


def test_it_gets_one_workload_and_its_quota_shrinks_as_jobs_succeed(lab):
    lab.queue(cpu=7)
    jobset = lab.jobset("js", replicated("lead"), replicated(replicas=2, pods=3), queue="main")
    assert jobset["spec"]["suspend"]
    workload = lab.admitted(lab.workload_of(jobset))
    assert [(each["name"], each["count"]) for each in workload["spec"]["podSets"]] == [("lead", 1), ("workers", 6)]
    lab.run(*(pods := lab.pods(7)))
    assert {each["metadata"]["annotations"][f"{K}workload"] for each in pods} == {name_of(workload)}
    lab.reaches(workload, "PodsReady")
    lab.end(*lab.pods_of("js-workers-0", 3))
    lab.uses(4)
    lab.end(*lab.pods(4))
    assert says(lab.reaches(workload, "Finished"), "Finished") == ("True", "Succeeded")
    assert lab.names("Workload") == [name_of(workload)]


def test_jobs_that_a_restart_could_run_again_keep_their_quota(lab):
    lab.queue(cpu=3)
    jobset = lab.jobset("js", replicated(replicas=3), spec={"failurePolicy": {"maxRestarts": 1}}, queue="main")
    lab.end(*lab.pods_of("js-workers-0"), *lab.pods_of("js-workers-1"))
    lab.until(jobset, lambda latest: counts(latest).get("succeeded") == 2)
    rival = lab.waits(lab.workload("rival", 2))
    lab.end(*lab.pods_of("js-workers-2"), code=1)
    again = lab.pods(3, f"{J}restart-attempt=1")
    lab.uses(3)
    assert not holds(lab.api.get(rival), "QuotaReserved")
    lab.end(*again[:2])  # No restart is left, so these are done for good.
    lab.admitted(rival)


def test_on_another_flavor_its_jobs_keep_nothing_of_the_first(lab):
    spot = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}
    own = {"key": "mine", "operator": "Exists"}
    lab.flavor("first", nodeLabels={"kind": "spot"}, tolerations=[spot])
    lab.flavor("second", nodeLabels={"pool": "reserved"})
    queue = lab.queue(quotas={"first": {"cpu": 1}, "second": {"cpu": 1}})
    jobset = lab.jobset("js", replicated(pod=template(nodeSelector={"disk": "ssd"}, tolerations=[own])), queue="main")
    (first,) = lab.pods(1)
    assert first["spec"]["nodeSelector"] == {"disk": "ssd", "kind": "spot"} and spot in first["spec"]["tolerations"]

    lab.api.patch(queue, {"spec": {"resourceGroups": lab.groups({"first": {"cpu": 0}, "second": {"cpu": 1}})}})
    workload = lab.api.patch(lab.workload_of(jobset), {"spec": {"active": False}})
    lab.waits(workload)
    lab.api.patch(workload, {"spec": {"active": True}})
    job = lab.child("Job", "js-workers-0", lambda job: not job["spec"]["suspend"])["spec"]["template"]["spec"]
    assert (job["nodeSelector"], job["tolerations"]) == ({"disk": "ssd", "pool": "reserved"}, [own])
    assert lab.pods(1)[0]["spec"]["nodeSelector"] == job["nodeSelector"]


@pytest.mark.parametrize("cause", ["eviction", "success"])
def test_its_quota_is_held_until_its_last_pod_is_gone(lab, cause):
    lab.queue(cpu=2)
    jobset = lab.jobset("js", replicated(replicas=2), spec={"successPolicy": {"operator": "Any"}}, queue="main")
    (slow,) = lab.pods_of("js-workers-0")
    lab.api.patch(slow, {"metadata": {"finalizers": [*slow["metadata"]["finalizers"], "example.com/hold"]}})
    rival = lab.waits(lab.workload("rival", 2))
    if cause == "eviction":
        lab.api.patch(lab.workload_of(jobset), {"spec": {"active": False}})
    else:
        lab.end(*lab.pods_of("js-workers-1"))
    lab.until(slow, lambda latest: "deletionTimestamp" in latest["metadata"])
    lab.reaches(jobset, "Stopping")
    lab.settled()
    assert not holds(lab.api.get(rival), "QuotaReserved")
    lab.let_go(slow)
    lab.admitted(rival)
    assert not condition(lab.api.get(jobset), "Stopping")


def test_resuming_it_by_hand_starts_no_job_without_quota(lab):
    lab.queue(cpu=0)
    jobset = lab.jobset("js", queue="main")
    job = lab.child("Job", "js-workers-0")
    lab.waits(lab.workload_of(jobset))
    lab.api.patch(jobset, {"spec": {"suspend": False}})
    lab.suspended(jobset)
    lab.settled()
    assert lab.api.get(job)["metadata"]["generation"] == job["metadata"]["generation"]
