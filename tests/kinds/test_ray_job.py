"""RayJobs and RayCronJobs, with a stand-in for Ray's dashboard."""

import base64
from datetime import UTC, datetime, timedelta

import pytest

from tests.kinds.lab import HOLD, environment, name_of, refusal
from tests.kinds.rays import ELASTIC, R, cluster_spec, dashboard, heads, in_stage, node, workers
from tests.kinds.serving import gated
from tests.support.team import K, says
from tests.support.waiting import eventually


@pytest.fixture
def board():
    with dashboard() as serving:
        yield serving


def spec_of(board, *groups, mode="HTTPMode", ray=None, **fields):
    cluster = cluster_spec(*groups, head=node(port=board.port if board else None), **ray or {})
    return {"entrypoint": "python train.py", "submissionMode": mode, "rayClusterSpec": cluster} | fields


def submit(lab, board, *groups, name="run", queue=None, annotations=None, **fields):
    fields |= {"shutdownAfterJobFinishes": True} if queue and "shutdownAfterJobFinishes" not in fields else {}
    return lab.submit("RayJob", name, spec_of(board, *groups, **fields), queue=queue, annotations=annotations)


def running(lab, job, pods=1):
    """Its status, once its cluster has been made ready."""
    name = in_stage(lab, job, "Initializing")["status"]["rayClusterName"]
    lab.run(
        *eventually(lambda: not any(map(gated, found := lab.pods(pods, f"{R}cluster={name}"))) and found),
        address="127.0.0.1",
    )
    return in_stage(lab, job, "Running")["status"]


def end(board, status, outcome="SUCCEEDED"):
    eventually(lambda: any(status["jobId"] in path for _, path, _, _ in board.requests))
    board.jobs[status["jobId"]] = {"status": outcome, "message": "It says so", "end_time": 1_900_000_000_000}


def test_over_http_it_is_posted_once_with_its_token_and_keeps_its_quota_while_its_cluster_lasts(lab, board):
    lab.queue()
    options = {"runtimeEnvYAML": "pip: [numpy]", "entrypointNumCpus": 0.5, "ttlSecondsAfterFinished": 3600}
    job = submit(
        lab, board, workers(), queue="main", ray={"rayVersion": "2.61.0", "authOptions": {"mode": "token"}}, **options
    )
    status = running(lab, job, 2)
    cluster = status["rayClusterName"]
    assert status["dashboardURL"] == f"{cluster}-head-svc.{lab.namespace}.svc.cluster.local:{board.port}"
    lab.until(job, lambda latest: latest["status"].get("jobStatus") == "RUNNING")
    posted = {"entrypoint": "python train.py", "submission_id": status["jobId"], "entrypoint_num_cpus": 0.5}
    assert board.bodies("POST") == [posted | {"runtime_env": {"pip": ["numpy"]}}]
    token = base64.b64decode(lab.child("Secret", cluster)["data"]["auth_token"]).decode()
    assert {headers["x-ray-authorization"] for _, _, headers, _ in board.requests} == {f"Bearer {token}"}
    lab.has("Service", "run-head-svc", f"{cluster}-head-svc")

    end(board, status)
    assert in_stage(lab, job, "Complete")["status"]["message"] == "It says so"
    lab.settled()
    lab.uses(2)
    lab.api.patch(lab.workload_of(job), {"spec": {"active": False}})
    assert says(lab.reaches(lab.workload_of(job), "Finished"), "Finished") == ("True", "Succeeded")
    assert lab.names("RayCluster") == lab.names("Pod") == []


def test_a_submitter_is_charged_and_waited_for(lab, board):
    lab.flavor(nodeLabels={"pool": "a"})
    lab.queue(quotas={"plain": {"cpu": 2, "memory": "1Gi"}})
    job = submit(lab, board, mode="K8sJobMode", queue="main", jobId="mine")
    assert [each["name"] for each in lab.workload_of(job)["spec"]["podSets"]] == ["head", "submitter"]
    status = running(lab, job)
    (submitter,) = lab.pods_of("run")
    assert submitter["spec"]["nodeSelector"] == {"pool": "a"}
    assert environment(submitter["spec"]["containers"][0])["RAY_JOB_SUBMISSION_ID"] == "mine"
    end(board, status, "STOPPED")
    assert (
        lab.until(job, lambda latest: latest["status"].get("jobStatus"))["status"]["jobDeploymentStatus"] == "Running"
    )
    lab.end(submitter)
    in_stage(lab, job, "Complete")
    assert says(lab.reaches(lab.workload_of(job), "Finished"), "Finished") == ("True", "Failed")
    assert board.bodies("POST") == []


def test_a_sidecar_is_charged_to_the_head(lab):
    lab.flavor()
    lab.queue(quotas={"plain": {"cpu": 2, "memory": "1Gi"}})
    job = submit(lab, None, mode="SidecarMode", queue="main")
    (head,) = lab.admitted(lab.workload_of(job))["status"]["admission"]["podSetAssignments"]
    assert head["resourceUsage"] == {"cpu": "1500m", "memory": "200Mi"}
    assert [each["name"] for each in heads(lab)["spec"]["containers"]] == ["main", "ray-job-submitter"]


def test_a_sidecar_waits_for_the_agent_that_takes_its_job(lab):
    submit(lab, None, mode="SidecarMode")
    waiting, _ = heads(lab)["spec"]["containers"][1]["args"][0].split("ray job submit")
    assert "127.0.0.1:52365/api/local_raylet_healthz" in waiting


def test_a_submitters_end_is_judged_by_what_ray_says_after_it_however_late_that_is(lab, board):
    job = submit(lab, board, mode="SidecarMode")
    status = running(lab, job)
    eventually(lambda: len(board.requests) > 1)  # So the operator has heard that Ray knows no such job.
    end(board, status, "FAILED")
    state = {"terminated": {"exitCode": 1, "finishedAt": "2020-01-01T00:00:00Z"}}
    lab.api.edit_status(heads(lab), lambda status: status["containerStatuses"][1].update(state=state, ready=False))
    status = in_stage(lab, job, "Failed")["status"]
    assert (status["reason"], status["message"]) == ("AppFailed", "It says so")


def test_a_failure_is_retried_on_a_new_cluster_up_to_the_limit(lab, board):
    job = submit(lab, board, mode="K8sJobMode", backoffLimit=1, submitterConfig={"backoffLimit": 0})
    first = running(lab, job)
    lab.end(*lab.pods_of("run"), code=1)
    second = running(lab, job)
    assert (second["failed"], second["jobId"] != first["jobId"]) == (1, True)
    assert "SubmissionFailed" in lab.told(job, "Retrying")
    lab.has("RayCluster", second["rayClusterName"])
    end(board, second, "FAILED")
    lab.end(*lab.pods_of("run"))
    status = in_stage(lab, job, "Failed")["status"]
    assert (status["failed"], status["reason"]) == (2, "AppFailed")


def test_what_ray_refuses_fails_it(lab, board):
    board.refusal = "no such plugin"
    job = submit(lab, board)
    lab.run(heads(lab), address="127.0.0.1")
    status = in_stage(lab, job, "Failed")["status"]
    assert (status["reason"], "no such plugin" in status["message"]) == ("SubmissionFailed", True)


@pytest.mark.parametrize(
    ("field", "reason", "failures"),
    [("activeDeadlineSeconds", "DeadlineExceeded", 1), ("preRunningDeadlineSeconds", "PreRunningDeadlineExceeded", 2)],
)
def test_a_deadline_fails_it_with_no_other_change(lab, field, reason, failures):
    status = in_stage(lab, submit(lab, None, backoffLimit=1, **{field: 2}), "Failed")["status"]
    assert (status["reason"], status["failed"]) == (reason, failures)


def test_a_dashboard_that_hangs_or_is_not_there_delays_no_other_job(lab, board):
    with dashboard() as stuck, dashboard() as absent:
        stuck.hangs = True
        absent.shutdown()
        absent.server_close()
        hanging, lost = submit(lab, stuck, name="hanging"), submit(lab, absent, name="lost")
        running(lab, hanging), running(lab, lost)
        job = submit(lab, board)
        end(board, running(lab, job))
        in_stage(lab, job, "Complete")
    assert "nothing listens there" in lab.told(lost, "DashboardUnreachable")
    lab.api.edit_status(lost, lambda status: status.update(jobStatusCheckFailureStartTime="2020-01-01T00:00:00Z"))
    assert in_stage(lab, lost, "Failed")["status"]["reason"] == "JobStatusCheckTimeoutExceeded"


def test_it_can_wait_for_its_users_own_job_on_an_existing_cluster_and_stops_it_when_deleted(lab, board):
    lab.queue()
    spec = {"submissionMode": "InteractiveMode", "clusterSelector": {f"{R}cluster": "shared"}}
    job = lab.submit("RayJob", "guest", spec, queue="main")
    assert "shared" in lab.told(job, "RayClusterNotFound")
    lab.submit("RayCluster", "shared", cluster_spec(head=node(port=board.port)))
    lab.run(heads(lab), address="127.0.0.1")
    in_stage(lab, job, "Waiting")
    board.jobs["own"] = {"status": "RUNNING"}
    lab.api.patch(job, {"spec": {"jobId": "own"}})
    lab.until(job, lambda latest: latest["status"].get("jobStatus") == "RUNNING")
    assert lab.names("Workload") == []
    lab.api.delete(job)
    lab.gone(job)
    assert ("POST", "/api/jobs/own/stop") in [each[:2] for each in board.requests]
    lab.has("RayCluster", "shared")


def test_deletion_rules_apply_each_at_its_time(lab, board):
    ttls = {"DeleteWorkers": 0, "DeleteCluster": 3600}
    rules = [
        {"policy": policy, "condition": {"jobStatus": "SUCCEEDED", "ttlSeconds": ttl}} for policy, ttl in ttls.items()
    ]
    rules.append({"policy": "DeleteSelf", "condition": {"jobDeploymentStatus": "Failed"}})
    job = submit(lab, board, workers(), deletionStrategy={"deletionRules": rules})
    end(board, running(lab, job, 2))
    lab.has("Pod", name_of(heads(lab)))
    lab.api.edit_status(job, lambda status: status.update(endTime="2020-01-01T00:00:00Z"))
    lab.has("RayCluster")
    lab.gone(submit(lab, None, name="doomed", deletionStrategy={"deletionRules": rules}, activeDeadlineSeconds=1))
    assert lab.api.get(job)


def test_evicted_it_gives_its_quota_back_once_its_pods_are_gone_and_starts_afresh(lab, board):
    lab.queue(preemption={"withinClusterQueue": "LowerPriority"})
    job = submit(lab, board, queue="main")
    first, head = running(lab, job), heads(lab)
    lab.api.patch(head, HOLD)
    urgent = lab.workload("urgent", 4, priority=9)
    in_stage(lab, job, "Suspending")
    lab.waits(urgent)
    lab.let_go(head)
    lab.admitted(urgent)
    assert "rayClusterName" not in in_stage(lab, job, "Suspended")["status"]
    lab.finish(urgent)
    assert running(lab, job)["rayClusterName"] != first["rayClusterName"]


def test_an_autoscaling_job_pays_for_its_cluster_as_that_grows(lab, board):
    lab.queue()
    autoscaling = {"enableInTreeAutoscaling": True, "autoscalerOptions": {"resources": {"requests": {"cpu": 1}}}}
    job = submit(lab, board, workers(replicas=0), queue="main", annotations=ELASTIC, ray=autoscaling)
    status = running(lab, job)
    cluster = lab.child("RayCluster", status["rayClusterName"])
    lab.api.patch(cluster, {"spec": {"workerGroupSpecs": [cluster["spec"]["workerGroupSpecs"][0] | {"replicas": 5}]}})
    lab.uses(4)
    eventually(lambda: sum(map(gated, lab.pods(6))) == 3)
    assert lab.workloads_of(cluster) == []
    end(board, status)
    lab.uses(0)


def test_a_name_that_is_too_long_shows_in_its_status_and_holds_no_quota(lab):
    lab.queue()
    job = submit(lab, None, name="n" * 48, queue="main")
    assert "the limit is 47" in in_stage(lab, job, "ValidationFailed")["status"]["message"]
    lab.told(job, "ErrWorkloadCompose")
    assert lab.names("RayCluster") == lab.names("Workload") == []


def rule(policy, ttl=0):
    return {"policy": policy, "condition": {"jobStatus": "FAILED", "ttlSeconds": ttl}}


BAD = {
    "spec.rayClusterSpec: is required": {"rayClusterSpec": None},
    "spec.entrypoint: is required": {"entrypoint": " "},
    "spec.submissionMode: must be one of": {"mode": "Http"},
    "spec.runtimeEnvYAML: cannot be read": {"runtimeEnvYAML": "pip: [a"},
    "spec.ttlSecondsAfterFinished: needs shutdownAfterJobFinishes": {"ttlSecondsAfterFinished": 5},
    "spec.backoffLimit: cannot be used in InteractiveMode": {"mode": "InteractiveMode", "backoffLimit": 1},
    "spec.submitterConfig: cannot be used in SidecarMode": {"mode": "SidecarMode", "submitterConfig": {}},
    "spec.rayClusterSpec.upgradeStrategy: is only": {"ray": {"upgradeStrategy": {"type": "Recreate"}}},
    "needs either both onSuccess and onFailure": {"deletionStrategy": {"onSuccess": {"policy": "DeleteSelf"}}},
    "deletionRules[0].condition.ttlSeconds: must be at least 9": {
        "deletionStrategy": {"deletionRules": [rule("DeleteSelf", 1), rule("DeleteCluster", 9)]}
    },
    "spec.shutdownAfterJobFinishes: must be true in a queue": {"queue": "main", "shutdownAfterJobFinishes": False},
}


def test_what_cannot_work_is_refused_with_its_field(lab):
    for complaint, fields in BAD.items():
        assert complaint in refusal(submit, lab, None, **fields)


def test_a_cron_job_makes_up_for_missed_ticks_and_passes_its_queue_on(lab):
    def cron(**spec):
        template = spec_of(None, shutdownAfterJobFinishes=True)
        return lab.submit("RayCronJob", "nightly", {"schedule": "@daily", "jobTemplate": template} | spec, queue="main")

    assert "spec.schedule: '61 * * * *' cannot be read" in refusal(cron, schedule="61 * * * *")
    assert "spec.timeZone: 'Mars/Base' is not a zone" in refusal(cron, timeZone="Mars/Base")
    nightly = cron(timeZone="UTC", suspend=True)
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    lab.api.edit_status(
        nightly, lambda status: status.update(lastScheduleTime=(midnight - timedelta(days=2)).isoformat())
    )
    lab.api.patch(nightly, {"spec": {"suspend": False}})
    for tick in (midnight - timedelta(days=1), midnight):
        job = lab.child("RayJob", f"nightly-{int(tick.timestamp()) // 60}")
        assert job["metadata"]["labels"] == {f"{K}queue-name": "main", f"{R}cronjob-name": "nightly"}
        lab.workload_of(job)
    lab.until(nightly, lambda latest: datetime.fromisoformat(latest["status"]["lastScheduleTime"]) >= midnight)
