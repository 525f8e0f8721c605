"""RayClusters, RayJobs and RayServices with real Ray, and its own autoscaler."""

import pytest

from tests.kinds.lab import name_of
from tests.kinds.rays import ELASTIC, R, heads, in_stage, in_state
from tests.kinds.serving import gated
from tests.kinds.wrapping import component, in_phase, wrap
from tests.node.rays import EXAMPLES, PATIENCE, RayUsers, group, ray_laptop, real_cluster
from tests.support.environments import RAY
from tests.support.team import holds, says
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(1200)

LOAD = """
import os, time, ray
ray.init()
actors = [ray.remote(num_cpus=1)(type("Busy", (), {})).remote() for _ in range(4)]
while not os.path.exists("/tmp/enough"):
    time.sleep(0.2)
"""
GREETER = """
import os
from ray import serve
app = serve.deployment(name="greeter")(lambda request: os.environ["GREETING"]).bind()
"""
ASKING = """
import time, urllib.request
while True:
    try:
        print(urllib.request.urlopen("http://greeter-serve-svc:8000", timeout=60).read().decode(), flush=True)
    except OSError as error:
        print("FAILED", error, flush=True)
    time.sleep(0.1)
"""


@pytest.fixture(scope="module")
def machine(programs):
    with ray_laptop(programs, RAY, load=LOAD, greeter=GREETER) as started:
        yield started


@pytest.fixture
def team(machine):
    made = RayUsers(machine)
    yield made
    made.api.delete({"kind": "Namespace", "metadata": {"name": made.namespace}})


def test_a_queued_job_runs_tasks_on_a_head_and_a_worker_and_then_its_cluster_and_quota_go(team):
    team.flavor()
    team.queue("laptop", quotas={"plain": {"cpu": 2, "memory": "8Gi"}})
    team.kubectl("apply", "--filename", EXAMPLES / "ray-job.yaml")
    job = in_stage(team, team.ref("RayJob", "tasks"), "Complete")
    assert (job["status"]["jobStatus"], job["status"]["succeeded"]) == ("SUCCEEDED", 1)
    (line,) = (each for each in team.kubectl("logs", "job/tasks").splitlines() if each.startswith("Tasks ran on"))
    assert [each.split("-")[-2] for each in line.split()[3:]] == ["head", "worker"]
    assert says(team.reaches(team.workload_of(job), "Finished"), "Finished") == ("True", "Succeeded")
    assert team.names("RayCluster") == team.names("Pod", f"{R}cluster") == []
    team.uses(0, "laptop")


@pytest.mark.thorough
@pytest.mark.parametrize(("crd", "autoscaler"), [("v1", "v2"), ("v1alpha1", "v1")])
def test_rays_autoscaler_grows_a_cluster_into_its_quota_and_shrinks_it_again(team, crd, autoscaler):
    team.queue(cpu=4)
    env = {"AUTOSCALER_UPDATE_INTERVAL_S": "1"} | ({"KUBERAY_CRD_VER": crd} if crd != "v1" else {})
    options = {"version": autoscaler, "idleTimeoutSeconds": 2, "resources": {"requests": {"cpu": 1}}}
    options["env"] = [{"name": name, "value": value} for name, value in env.items()]
    spec = real_cluster(group(groupName="small", maxReplicas=9), head=group(0), authOptions={"mode": "token"})
    spec |= {"enableInTreeAutoscaling": True, "autoscalerOptions": options}
    secured = {"roadstead.dev/mtls": str(crd == "v1").lower()}
    cluster = team.submit("RayCluster", "auto", spec, queue="main", annotations=ELASTIC | secured)
    in_state(team, cluster, "ready")
    team.uses(2)

    head = name_of(heads(team))
    team.kubectl("exec", head, "--", "sh", "-c", "setsid python load.py >/tmp/load.log 2>&1 </dev/null &")
    team.until(
        cluster,
        lambda latest: [latest["status"].get(f"{each}WorkerReplicas") for each in ("desired", "ready")] == [4, 2],
    )
    assert sum(map(gated, team.pods(4, f"{R}node-type=worker"))) == 2
    team.uses(4)

    team.kubectl("exec", head, "--", "touch", "/tmp/enough")
    team.until(cluster, lambda latest: not latest["spec"]["workerGroupSpecs"][0]["replicas"])
    team.uses(2)
    team.has("Pod", head)
    assert team.api.get(cluster)["spec"]["authOptions"] == {"mode": "token"}
    managers = {
        each["apiVersion"]
        for each in team.api.get(cluster)["metadata"]["managedFields"]
        if each["manager"].startswith("python-requests")
    }
    assert managers == {f"{R}{crd}"}


@pytest.mark.thorough
def test_a_wrapped_cluster_and_a_wrapped_job_are_preempted_resume_and_free_their_quota(team):
    team.queue(cpu=3, preemption={"withinClusterQueue": "LowerPriority"})
    entrypoint = "until [ -e /tmp/enough ]; do sleep 0.2; done"
    job = {"entrypoint": entrypoint, "submissionMode": "HTTPMode", "shutdownAfterJobFinishes": True}
    wrappers = [
        wrap(
            team,
            component("RayCluster", "standing", real_cluster(group(groupName="small", replicas=1))),
            name="standing",
            queue="main",
        ),
        wrap(team, component("RayJob", "run", job | {"rayClusterSpec": real_cluster()}), name="run", queue="main"),
    ]

    def both_run():
        in_state(team, team.ref("RayCluster", "standing"), "ready")
        return team.child("RayJob", "run", lambda latest: latest.get("status", {}).get("jobStatus") == "RUNNING")

    both_run()
    assert len(team.names("Workload")) == 2
    urgent = team.admitted(team.workload("urgent", 3, priority=10))
    assert team.names("Pod") == []
    team.finish(urgent)
    head = heads(team, both_run()["status"]["rayClusterName"])
    team.kubectl("exec", name_of(head), "--", "touch", "/tmp/enough")
    in_phase(team, wrappers[1], "Succeeded", 0)
    team.uses(2)
    team.api.delete(wrappers[0])
    team.uses(0)


def test_a_sidecar_submits_text_as_text_and_its_jobs_failure_is_the_rayjobs(team):
    text = 'it\'s $(RAY_JOB_SUBMISSION_ID) `id` "$$"'
    spec = {"submissionMode": "SidecarMode", "rayClusterSpec": real_cluster(), "entrypoint": "printenv NOTE MISSING"}
    job = team.submit("RayJob", "side", spec | {"runtimeEnvYAML": f"env_vars:\n  NOTE: |-\n    {text}"})
    status = in_stage(team, job, "Failed")["status"]
    assert status["reason"] == "AppFailed", (status, team.kubectl("logs", name_of(heads(team)), "--all-containers"))
    assert (status.get("jobStatus"), text in status["message"]) == ("FAILED", True), status


@pytest.mark.thorough
def test_a_queued_service_answers_every_request_while_its_cluster_is_replaced(team):
    team.queue(cpu=2)
    config = "applications: [{name: greeter, import_path: 'greeter:app'}]"

    def greeting(word):
        return {"rayClusterConfig": real_cluster(head=group(env={"GREETING": word, "PYTHONPATH": "/workspace"}))}

    spec = greeting("hello") | {"serveConfigV2": config, "rayClusterDeletionDelaySeconds": 5}
    service = team.submit("RayService", "greeter", spec, queue="main")
    old = team.reaches(service, "Ready")["status"]["activeServiceStatus"]["rayClusterName"]
    client = team.pod("client", {"name": "main", "image": "python", "command": ["python", "-c", ASKING]})
    team.printed(client, "hello")

    team.api.patch(service, {"spec": greeting("ahoy")})
    team.uses(2)
    team.printed(client, "ahoy", timeout=PATIENCE)
    eventually(lambda: old not in team.names("RayCluster"), PATIENCE)
    team.uses(1)
    answered = len(team.log(client))
    log = eventually(lambda: len(log := team.log(client)) > answered and log)
    assert set(log.split()) == {"hello", "ahoy"}
    assert holds(team.api.get(service), "Ready") and not holds(team.api.get(service), "UpgradeInProgress")


@pytest.mark.thorough
def test_a_submitted_ray_job_runs_its_script_with_its_words_unchanged(machine, team):
    script = f"{(EXAMPLES / 'ray_tasks.py').read_text()}\nimport sys\nprint(sys.argv[1:])\n"
    (machine.project / "mine.py").write_text(script)
    where, words = f"--namespace={team.namespace}", ["a 'b' \"c\"", "$(HOME) $HOME $$", "x;y"]
    machine.daily("submit", where, "--name=tasks", "--kind=rayjob", "--nodes=2", "--", "python", "mine.py", *words)
    log = machine.daily("logs", where, "tasks")
    assert "-worker-worker-" in log.partition("Tasks ran on")[2].splitlines()[0], log
    assert str(words) in log and "[head] " in log, log
