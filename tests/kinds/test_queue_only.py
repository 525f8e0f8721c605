"""Jobs that other operators run. The tests play those, on CRDs that arrive while Roadstead runs."""

import json
import subprocess
import sys
import tomllib

import pytest
import yaml

from roadstead.api.kueue.configuration import Configuration
from roadstead.operator.families import families
from tests.kinds.foreign import Bystander, definition, distribution, documented, install, sizes
from tests.kinds.lab import HOLD, name_of, refusal, replica, replicated
from tests.kinds.rays import cluster_spec, workers
from tests.kinds.serving import L, gated, lws_spec, server
from tests.kinds.wrapping import pod, wrap
from tests.queueing.pods import owned_by
from tests.support.api import Api
from tests.support.confined import ConfinedOperator
from tests.support.team import K, condition, says, set_condition, stamp, template
from tests.support.waiting import eventually

MANAGEABLE = [each for each in families(Configuration()) if each.crds]
MPI, KUBEFLOW, SPARK, EXAMPLE = (
    "kubeflow.org/v2beta1",
    "kubeflow.org/v1",
    "sparkoperator.k8s.io/v1beta2",
    "example.com/v1",
)
ROLES = {
    (MPI, "MPIJob", "mpi"): ["Launcher", "Worker"],
    (KUBEFLOW, "TFJob", "tf"): ["Chief", "Master", "PS", "Worker", "Evaluator"],
    (KUBEFLOW, "XGBoostJob", "xgb"): ["Master", "Worker"],
    (KUBEFLOW, "PaddleJob", "paddle"): ["Master", "Worker"],
    (KUBEFLOW, "JAXJob", "jax"): ["Worker"],
    (KUBEFLOW, "PyTorchJob", "pytorch"): ["Master", "Worker"],
}
ITS_OWN_JOB = {"apiVersion": EXAMPLE, "kind": "Job", "resource": "jobs", "podSets": [{"template": "spec.template"}]}


@pytest.fixture(scope="module")
def plane(control_plane, tmp_path_factory):
    folder, entry_points = tmp_path_factory.mktemp("site"), tomllib.loads(documented("toml", "entry-points"))
    distribution(
        folder,
        "render_kind",
        documented("python", "Adapter"),
        entry_points["project"]["entry-points"]["roadstead.kinds"],
    )
    distribution(folder, "broken_kind", "import a_missing_module", {"broken": "broken_kind:Broken"})
    own = yaml.safe_load(documented("yaml", "customKinds"))["roadstead"]
    own["customKinds"].append(ITS_OWN_JOB)
    own["kinds"] = {each.name: "queue-only" for each in MANAGEABLE}
    with pytest.MonkeyPatch.context() as patch, control_plane() as started:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder), prepend=":")
        with ConfinedOperator(started, {"roadstead": own}) as started.operator:
            api = Api(started.kubeconfig)
            started.installed = {each["spec"]["group"] for each in api.list("CustomResourceDefinition")}
            others = [(SPARK, "SparkApplication"), *((EXAMPLE, kind) for kind in ("Simulation", "Render", "Job"))]
            others += [key[:2] for key in ROLES if "PyTorchJob" not in key]
            install(api, *(definition(*each) for each in others), *(c.manifest() for f in MANAGEABLE for c in f.crds))
            yield started


@pytest.fixture
def team(plane):
    team = Bystander(Api(plane.kubeconfig))
    team.flavor(nodeLabels={"pool": "a"})
    team.queue(quotas={"plain": {"cpu": 10, "memory": "10Gi"}})
    return team


def reports(team, job, type, **status):
    return team.api.edit_status(
        job, lambda stored: (stored.update(status), set_condition(stored, type, True, type, "Said"))
    )


def finished(team, job):
    return says(team.reaches(team.workload_of(job), "Finished", 15), "Finished")[1]


def resumed(team, job):
    return team.until(job, lambda latest: latest["spec"]["runPolicy"]["suspend"] is False)


def test_nothing_of_upstreams_is_installed_or_hooked(plane, team):
    assert plane.installed == {"kueue.x-k8s.io", "roadstead.dev"}
    assert team.api.list("ClusterTrainingRuntime") == []
    hooks = [
        each["name"].removesuffix(".roadstead.dev")
        for sort in ("mutating", "validating")
        for each in team.api.call(
            "GET", f"/apis/admissionregistration.k8s.io/v1/{sort}webhookconfigurations/roadstead"
        )["webhooks"]
        if each["rules"][0]["resources"] == ["rayclusters"]
    ]
    assert sorted(hooks) == [f"{each}-raycluster" for each in ("changed", "new", "own", "reapplied", "unlabelled")]
    unqueued = team.jobset("unqueued")
    team.settled()
    assert team.api.get(unqueued) == unqueued
    assert team.names("Job") == ["marker-0"]


@pytest.mark.parametrize(("key", "roles"), ROLES.items(), ids=[key[1] for key in ROLES])
def test_a_kubeflow_job_is_admitted_as_by_kueue_and_ends(team, key, roles):
    api_version, kind, field = *key[:2], f"{key[2]}ReplicaSpecs"
    job = team.foreign(api_version, kind, {field: {role: replica(2 if role == "Worker" else 1) for role in roles}})
    assert job["spec"]["runPolicy"]["suspend"]
    workload = team.workload_of(job)
    assert name_of(workload).startswith(f"{kind.lower()}-work-")
    assert sizes(workload) == [(role.lower(), 2 if role == "Worker" else 1) for role in roles]
    placed = [each["template"]["spec"]["nodeSelector"] for each in resumed(team, job)["spec"][field].values()]
    assert placed == [{"pool": "a"}] * len(roles)
    reports(team, job, "Running", replicaStatuses={role: {"active": 2} for role in roles})
    team.reaches(workload, "PodsReady")
    reports(team, job, "Succeeded")
    assert finished(team, job) == "Succeeded"


def test_a_replica_that_would_not_be_charged_is_refused(team):
    spec = {"jaxReplicaSpecs": {"Worker": replica(), "Coach": replica()}}
    assert "spec.jaxReplicaSpecs[Coach]: a queue takes only" in refusal(team.foreign, KUBEFLOW, "JAXJob", spec)


def test_an_mpi_launcher_that_also_works_takes_the_first_rank(team):
    spec = {"runLauncherAsWorker": True, "mpiReplicaSpecs": {"Launcher": replica(), "Worker": replica()}}
    worker = team.foreign(MPI, "MPIJob", spec)["spec"]["mpiReplicaSpecs"]["Worker"]
    assert worker["template"]["metadata"]["annotations"] == {f"{K}pod-index-offset": "1"}


def test_quota_is_held_while_the_status_or_any_pod_says_that_it_runs(team):
    job = resumed(team, team.foreign(KUBEFLOW, "TFJob", {"tfReplicaSpecs": {"worker": replica()}}))
    running = team.pod_from(job["spec"]["tfReplicaSpecs"]["worker"]["template"], **HOLD["metadata"])
    team.tell(job, replicaStatuses={"Worker": {"active": 1}})
    workload = team.evict(job)
    team.until(job, lambda latest: "nodeSelector" not in latest["spec"]["tfReplicaSpecs"]["worker"]["template"]["spec"])
    assert team.keeps_quota(workload)
    team.tell(job, replicaStatuses={})
    assert team.keeps_quota(workload)
    team.api.delete(running)
    assert team.keeps_quota(workload)
    team.api.patch(running, {"metadata": {"finalizers": None}})
    team.released(workload)


def test_pods_that_an_ended_job_leaves_running_hold_quota_only_for_a_while(team):
    job = resumed(team, team.foreign(MPI, "MPIJob", {"mpiReplicaSpecs": {"Worker": replica()}}))
    team.pod_from(job["spec"]["mpiReplicaSpecs"]["Worker"]["template"])
    team.settled()
    ended = reports(team, job, "Failed")
    assert team.keeps_quota(team.workload_of(job))
    team.tell(job, conditions=[condition(ended, "Failed") | {"lastTransitionTime": "2020-01-01T00:00:00Z"}])
    assert finished(team, job) == "Failed"


def test_a_stale_status_does_not_keep_a_job_from_being_deleted(team):
    job = resumed(team, team.foreign(KUBEFLOW, "JAXJob", {"jaxReplicaSpecs": {"Worker": replica()}}))
    team.tell(job, replicaStatuses={"Worker": {"active": 1}})
    team.api.delete(job, "Foreground")
    assert finished(team, job) == "OwnerNotFound"


COUNTS = {"ready": 0, "succeeded": 0, "failed": 0, "suspended": 0}


def train_job(team):
    spec = {"mlPolicy": {"numNodes": 2}, "template": {"spec": {"replicatedJobs": [replicated("node")]}}}
    return team.train_job("work", team.create("TrainingRuntime", "own", spec=spec), queue="main")


def ray_job(team):
    spec = {"entrypoint": "true", "shutdownAfterJobFinishes": True, "rayClusterSpec": cluster_spec()}
    return team.submit("RayJob", "work", spec, queue="main")


def reserved(status):
    said = {"type": "QuotaReserved", "status": status, "reason": "Said", "message": "", "lastTransitionTime": stamp()}
    return {"conditions": [said]}


@pytest.mark.parametrize(
    ("submit", "running", "stopped"),
    [
        pytest.param(
            lambda team: team.jobset("work", queue="main"),
            *({"replicatedJobsStatus": [COUNTS | {"name": "workers", "active": n}]} for n in (1, 0)),
            id="JobSet",
        ),
        pytest.param(
            train_job, *({"jobsStatus": [COUNTS | {"name": "node", "active": n}]} for n in (1, 0)), id="TrainJob"
        ),
        pytest.param(
            lambda team: team.submit("RayCluster", "work", cluster_spec(workers()), queue="main"),
            *({"state": each} for each in ("ready", "suspended")),
            id="RayCluster",
        ),
        pytest.param(ray_job, *({"jobDeploymentStatus": each} for each in ("Running", "Suspended")), id="RayJob"),
        pytest.param(
            lambda team: wrap(team, pod(), queue="main"), reserved("True"), reserved("False"), id="AppWrapper"
        ),
    ],
)
def test_a_kind_that_could_be_managed_goes_by_upstreams_status(team, submit, running, stopped):
    job = submit(team)
    assert job["spec"]["suspend"]
    started = team.until(job, lambda latest: not latest["spec"].get("suspend"))
    assert '"pool": "a"' in json.dumps(started["spec"])
    assert not started["metadata"].get("finalizers")
    assert team.names("Pod") == team.names("ConfigMap") == team.names("Service") == []
    team.tell(job, **running)
    workload = team.evict(job)
    team.suspended(job)
    assert team.keeps_quota(workload)
    team.tell(job, **stopped)
    team.released(workload)


def test_a_train_job_is_charged_by_upstreams_snapshot(team):
    job = team.started(train_job(team))
    runtime, workload = team.child("TrainingRuntime", "own"), team.workload_of(job)
    metadata = {"name": "work-runtime-snapshot", "namespace": team.namespace, "ownerReferences": owned_by(job)}
    team.api.create({"kind": "ConfigMap", "metadata": metadata, "data": {"runtime": yaml.safe_dump(runtime)}})
    team.settled()
    team.api.delete(runtime)
    assert team.keeps_quota(workload)
    assert not team.api.get(job)["spec"]["suspend"]


def test_the_groups_of_a_leader_worker_set_go_by_upstreams_revisions(team):
    lws = team.submit("LeaderWorkerSet", "llm", lws_spec(1, 1), queue="main")
    workload = team.admitted(team.workload_of(lws))
    assert team.names("StatefulSet") == []
    group = lws["spec"]["leaderWorkerTemplate"]
    older = group | {"workerTemplate": group["workerTemplate"] | {"spec": server(3)["spec"]}}
    labels = {f"{L}name": "llm", f"{L}template-revision-hash": "theirs"}
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "llm", "uid": "leaders"}}
    leader = team.pod_from(older["workerTemplate"], "llm-0", labels=labels, ownerReferences=owned_by(owner))
    assert gated(leader)
    team.settled()
    assert gated(team.api.get(leader))
    metadata = {"name": "llm-1", "namespace": team.namespace, "labels": labels, "ownerReferences": owned_by(lws)}
    data = {"spec": {"leaderWorkerTemplate": older}}
    team.api.create({"kind": "ControllerRevision", "metadata": metadata, "data": data, "revision": 1})
    team.until(leader, lambda latest: not gated(latest))
    assert team.api.get(workload)["status"]["admission"]["podSetAssignments"][0]["resourceUsage"] == {"cpu": "3"}


def spark(team, **spec):
    roles = {
        "driver": {"coreRequest": "1", "memory": "512m"},
        "executor": {"instances": 2, "coreRequest": "2", "memory": "1g"},
    }
    return team.foreign(SPARK, "SparkApplication", {"mode": "cluster"} | roles | spec)


def test_a_spark_application_is_placed_restored_and_finished(team):
    app = team.started(spark(team, nodeSelector={"disk": "ssd"}))
    workload = team.workload_of(app)
    usage = [(each["name"], each["resourceUsage"]) for each in workload["status"]["admission"]["podSetAssignments"]]
    assert usage == [("driver", {"cpu": "1", "memory": "512Mi"}), ("executor", {"cpu": "4", "memory": "2Gi"})]
    executor = app["spec"]["executor"]
    assert "nodeSelector" not in app["spec"]
    assert app["spec"]["driver"]["nodeSelector"] == executor["nodeSelector"] == {"disk": "ssd", "pool": "a"}

    # Spark hands the application's labels down, and has the driver own the executors.
    inherited = {"labels": app["metadata"]["labels"] | executor["labels"], "annotations": executor["annotations"]}
    made = team.pod_from(template(), **inherited)
    assert not gated(made)
    team.api.delete(made)

    team.released(team.evict(app))
    restored = team.api.get(app)["spec"]["executor"]
    assert (restored["nodeSelector"], restored["labels"], restored["annotations"]) == ({"disk": "ssd"}, {}, {})
    assert gated(team.pod_from(template(), "late", **inherited))
    team.api.patch(workload, {"spec": {"active": True}})
    team.started(app)
    team.tell(app, applicationState={"state": "SUBMISSION_FAILED"})
    assert team.keeps_quota(workload)
    team.tell(app, applicationState={"state": "FAILED", "errorMessage": "No such jar"}, terminationTime=None)
    assert condition(team.reaches(workload, "Finished"), "Finished")["message"] == "No such jar"


def test_a_spark_application_that_sizes_itself_is_refused(team):
    assert "spec.dynamicAllocation.enabled: must be false" in refusal(spark, team, dynamicAllocation={"enabled": True})


def simulation(team, name="work", replicas=2):
    solvers = [{"template": template(2), "replicas": replicas, "mesh": "fine"}, {"template": template(1)}]
    return team.foreign(EXAMPLE, "Simulation", {"hub": template(), "solvers": solvers}, name=name)


def test_the_documented_configuration_queues_its_kind(plane, team):
    first = team.until(simulation(team), lambda latest: latest["spec"]["paused"] is False)
    assert sizes(team.workload_of(first)) == [("hub", 1), ("solver-0", 2), ("solver-1", 1)]
    solver = first["spec"]["solvers"][0]
    assert (solver["mesh"], solver["template"]["spec"]["nodeSelector"]) == ("fine", {"pool": "a"})
    second = simulation(team, "second")
    assert second["spec"]["paused"]
    team.waits(team.workload_of(second), "cpu")

    command = [
        sys.executable,
        "-m",
        "roadstead",
        "jobs",
        f"--kubeconfig={plane.kubeconfig}",
        "-n",
        team.namespace,
        "-ojson",
    ]
    listed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["jobs"]
    shown = {(each["kind"], each["name"], each["state"], each["resources"]["cpu"]) for each in listed}
    assert shown == {("Simulation", "work", "Admitted", "6"), ("Simulation", "second", "Pending", "6")}

    reports(team, first, "Solved")
    assert finished(team, first) == "Succeeded"
    running = team.pod_from(team.until(second, lambda latest: not latest["spec"]["paused"])["spec"]["hub"])
    team.settled()
    team.tell(second, phase="Diverged")
    assert team.keeps_quota(team.workload_of(second))
    team.api.delete(running)
    assert finished(team, second) == "Failed"


def test_a_job_that_does_not_fit_its_description_is_refused(team):
    assert "pods in solver-0 must be a whole number from 0 up, not 'many'" in refusal(simulation, team, replicas="many")
    assert "no pod template at spec.hub or spec.solvers[*]" in refusal(
        team.foreign, EXAMPLE, "Simulation", {"hubb": {}}
    )
    assert "spec.hub is not a pod template" in refusal(team.foreign, EXAMPLE, "Simulation", {"hub": {"image": "work"}})


def test_a_configured_kind_may_share_its_name_with_another(team):
    theirs, ours = team.foreign(EXAMPLE, "Job", {"template": template()}), team.job("work")
    assert theirs["spec"]["suspend"]
    assert ours["spec"]["suspend"]
    assert len({name_of(team.workload_of(team.started(each))) for each in (theirs, ours)}) == 2


def test_the_documented_plug_in_works_beside_a_broken_one(plane, team):
    (warning,) = plane.operator.entries("The plug-in")
    assert "broken (broken_kind:Broken) is left out" in warning["message"]
    assert "No module named 'a_missing_module'" in warning["message"]
    assert "it has no frames" in refusal(team.foreign, EXAMPLE, "Render", {"template": template()})
    job = team.started(team.foreign(EXAMPLE, "Render", {"frames": 250, "template": template()}))
    assert sizes(team.workload_of(job)) == [("renderer", 3)]
    team.tell(job, framesDone=250)
    assert finished(team, job) == "Succeeded"
    eventually(lambda: not team.workload_of(job)["metadata"].get("finalizers"))
