"""An AppWrapper's phases, its checks and its retries."""

import pytest

from tests.kinds.lab import HOLD, replica, replicated
from tests.kinds.rays import cluster_spec, workers
from tests.kinds.serving import lws_spec, server
from tests.kinds.wrapping import QUICK, W, component, in_phase, job, pod, wrap
from tests.support.team import K, condition, holds, says, template

GPU = {"limits": {"nvidia.com/gpu": "1"}}
HEALTH = "autopilot.ibm.com/gpuhealth"


def finished(lab, wrapper):
    return says(lab.reaches(lab.workload_of(wrapper), "Finished"), "Finished")[1]


def test_it_is_admitted_runs_and_succeeds(lab):
    lab.flavor(nodeLabels={"pool": "a"})
    lab.queue()
    service = component("Service", "work", {"clusterIP": "None"})
    wrapper = wrap(lab, service, job(parallelism=3, completions=2), pod("side"), name="my.wrapper", queue="main")
    assert wrapper["spec"]["suspend"]
    assert wrapper["metadata"]["labels"][f"{W}user"]
    pod_sets = lab.workload_of(wrapper)["spec"]["podSets"]
    assert [(each["name"], each["count"]) for each in pod_sets] == [("my-wrapper-0", 2), ("my-wrapper-1", 1)]

    pods = lab.pods(3, f"{W}appwrapper=my.wrapper")
    assert [each["spec"]["nodeSelector"] for each in pods] == [{"pool": "a"}] * 3
    lab.run(*pods)
    running = lab.reaches(wrapper, "PodsReady")
    assert running["metadata"]["finalizers"] == [f"{W}finalizer"]
    listed = [(each["kind"], each["conditions"][0]["reason"]) for each in running["status"]["componentStatus"]]
    assert listed == [(kind, "ComponentCreatedSuccessfully") for kind in ("Service", "Job", "Pod")]
    assert len(lab.names("Workload")) == 1

    lab.end(*pods)
    assert says(in_phase(lab, wrapper, "Succeeded"), "QuotaReserved") == ("False", "Succeeded")
    assert finished(lab, wrapper) == "Succeeded"
    assert holds(lab.child("Job", "work"), "Complete")


def test_a_job_in_several_waves_succeeds_only_after_the_last(lab):
    wrapper = wrap(lab, job(parallelism=1, completions=2), successTTLDuration="0s")
    lab.end(*lab.pods(1))
    lab.child("Job", "work", lambda latest: latest["status"].get("succeeded") == 1 and latest["status"].get("active"))
    lab.settled()
    in_phase(lab, wrapper, "Running")
    lab.end(*lab.pods(1))
    lab.until(wrapper, lambda latest: says(latest, "ResourcesDeployed") == ("False", "Succeeded"))
    lab.has("Job")
    lab.until(wrapper, lambda latest: not latest["metadata"].get("finalizers"))


def test_pods_that_outlast_their_job_do_not_run_without_quota(lab):
    lab.queue()
    specs = {"pytorchReplicaSpecs": {"Master": replica(), "Worker": replica()}}
    wrapper = wrap(lab, component("PyTorchJob", "train", specs), queue="main", **QUICK)
    master, worker = lab.pods(2)
    lab.run(worker)
    lab.end(master)
    assert finished(lab, wrapper) == "Succeeded"
    assert lab.api.get(worker) is None


def test_a_pod_that_keeps_failing_is_retried_up_to_the_limit_and_then_frees_its_quota(lab):
    lab.queue()
    wrapper = wrap(lab, pod(), queue="main", retryLimit=2, **QUICK)
    for retries in range(3):
        in_phase(lab, wrapper, "Running", retries)
        lab.uses(1)
        lab.end(*lab.pods(1), code=3)
    assert finished(lab, wrapper) == "Failed"
    failed = in_phase(lab, wrapper, "Failed", 2)
    assert condition(failed, "Unhealthy")["message"] == "The pod work has failed; its container main ended with 3"
    lab.uses(0)
    lab.has("Pod")


@pytest.mark.parametrize("rule", [{"terminalExitCodes": "3,42"}, {"retryableExitCodes": "137"}])
def test_an_exit_code_can_rule_out_a_retry(lab, rule):
    wrapper = wrap(lab, job(), **QUICK, **rule)
    lab.end(*lab.pods(1), code=137)
    in_phase(lab, wrapper, "Running", 1)
    lab.end(*lab.pods(1), code=42)
    in_phase(lab, wrapper, "Failed", 1)
    assert lab.told(wrapper, "Failed") == "The exit code 42 allows no retry"


def test_a_failed_pod_is_forgiven_if_it_goes_within_the_grace_period(lab):
    wrapper = wrap(lab, job(backoffLimit=5))
    (first,) = lab.pods(1)
    lab.end(first, code=1)
    assert says(lab.reaches(wrapper, "Unhealthy"), "Unhealthy") == ("True", "FoundFailedPods")
    lab.api.delete(first)
    lab.until(wrapper, lambda latest: says(latest, "Unhealthy") == ("False", "FoundNoFailedPods"))


def test_a_failed_component_is_retried_after_the_pause(lab):
    wrapper = wrap(lab, component("JobSet", "set", {"replicatedJobs": [replicated()]}), retryPausePeriodDuration="1h")
    lab.end(*lab.pods(1), code=1)
    paused = lab.until(wrapper, lambda latest: says(latest, "ResourcesDeployed") == ("False", "Resetting"))
    assert says(paused, "Unhealthy") == ("True", "FailedComponent")
    assert holds(paused, "QuotaReserved")
    lab.api.patch(wrapper, {"metadata": {"annotations": {f"{W[:-1]}.appwrapper/retryPausePeriodDuration": "1s"}}})
    in_phase(lab, wrapper, "Running", 1)


def test_a_deleted_component_fails_it_without_a_retry(lab):
    wrapper = wrap(lab, pod(), component("Service", "door", {"clusterIP": "None"}))
    in_phase(lab, wrapper, "Running")
    lab.api.delete(lab.ref("Service", "door"))
    assert says(in_phase(lab, wrapper, "Failed", 0), "Unhealthy") == ("True", "MissingComponent")


@pytest.mark.parametrize(
    ("wrapped", "grace"), [(pod(), "warmup"), (job(suspend=True), "admission")], ids=["pending", "missing"]
)
def test_pods_that_do_not_start_in_time_are_unhealthy(lab, wrapped, grace):
    wrapper = wrap(lab, wrapped, retryLimit=0, **{f"{grace}GracePeriodDuration": "2s"})
    assert says(in_phase(lab, wrapper, "Failed"), "Unhealthy") == ("True", "InsufficientPodsReady")


def test_pods_that_start_later_by_design_are_not_missed(lab):
    jobs = [replicated("fetch"), replicated("train", pods=3, after={"fetch": "Complete"})]
    wrapper = wrap(lab, component("JobSet", "set", {"replicatedJobs": jobs}))
    lab.run(*lab.pods(1))
    lab.reaches(wrapper, "PodsReady")


def test_a_failed_wrapper_can_be_kept_for_inspection_until_it_is_suspended(lab):
    lab.queue()
    wrapper = wrap(lab, pod(), queue="main", retryLimit=0, deletionOnFailureGracePeriodDuration="1h", **QUICK)
    lab.end(*lab.pods(1), code=1)
    lab.until(wrapper, lambda latest: says(latest, "DeletingResources") == ("False", "DeletionPaused"))
    lab.has("Pod", "work")
    lab.uses(1)
    lab.api.patch(lab.workload_of(wrapper), {"spec": {"active": False}})
    assert finished(lab, wrapper) == "Failed"
    lab.has("Pod")


def test_evicted_it_holds_its_quota_until_its_pods_are_gone_and_then_moves(lab):
    lab.flavor("a", nodeLabels={"a": "1"}, tolerations=[{"key": "a", "operator": "Exists"}])
    lab.flavor("b", nodeLabels={"b": "1"})
    queue = lab.queue(quotas={"a": {"cpu": 1}})
    own = {"key": "own", "operator": "Exists"}
    wrapper = wrap(lab, job(pod=template(tolerations=[own])), queue="main")
    (first,) = lab.pods(1)
    assert [each["key"] for each in first["spec"]["tolerations"]][:2] == ["own", "a"]
    lab.api.patch(first, {"metadata": {"finalizers": [*first["metadata"]["finalizers"], "example.com/hold"]}})
    lab.api.patch(queue, {"spec": {"stopPolicy": "HoldAndDrain"}})
    in_phase(lab, wrapper, "Suspending")
    lab.has("Job")
    lab.uses(1)
    lab.let_go(first)
    assert "podSetInfos" not in in_phase(lab, wrapper, "Suspended")["spec"]["components"][0]
    lab.uses(0)

    lab.api.patch(queue, {"spec": {"stopPolicy": "None", "resourceGroups": lab.groups({"b": {"cpu": 1}})}})
    (second,) = lab.pods(1)
    assert second["spec"]["nodeSelector"] == {"b": "1"}
    assert "a" not in [each["key"] for each in second["spec"]["tolerations"]]
    in_phase(lab, wrapper, "Running", 0)


@pytest.fixture
def node(lab):
    made = lab.api.create({"kind": "Node", "metadata": {"name": lab.named("gpu")}})
    yield made
    lab.api.delete(made)


def test_a_pod_that_will_not_stop_is_deleted_by_force(lab, node):
    wrapper = wrap(lab, pod(schedulerName="none"), forcefulDeletionGracePeriodDuration="2s")
    (stuck,) = lab.pods(1)
    lab.bind(stuck, node)
    lab.api.delete(wrapper)
    in_phase(lab, wrapper, "Terminating")
    lab.gone(wrapper)
    lab.has("Pod")


def test_a_strangers_finalizer_does_not_keep_it_for_ever(lab):
    wrapper = wrap(lab, pod(), forcefulDeletionGracePeriodDuration="1s")
    (held,) = lab.pods(1)
    lab.api.patch(held, HOLD)
    lab.api.delete(wrapper)
    lab.gone(wrapper)
    lab.let_go(held)


def test_gpu_pods_steer_clear_of_unhealthy_nodes_and_leave_one_for_free(lab, node):
    wrapper = wrap(lab, pod(resources=GPU, schedulerName="none"), pod("cpu"), **QUICK)
    plain, first = lab.pods(2)
    assert "affinity" not in plain["spec"]
    affinity = first["spec"]["affinity"]["nodeAffinity"]
    barred = {"key": HEALTH, "operator": "NotIn", "values": ["TESTING", "EVICT"]}
    assert affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] == [
        {"matchExpressions": [barred]}
    ]
    assert affinity["preferredDuringSchedulingIgnoredDuringExecution"] == [
        {"weight": 50, "preference": {"matchExpressions": [barred | {"values": ["WARN"]}]}}
    ]
    lab.bind(first, node)
    lab.run(plain, first)
    lab.reaches(wrapper, "PodsReady")
    lab.api.patch(node, {"metadata": {"labels": {HEALTH: "EVICT"}}})
    assert says(in_phase(lab, wrapper, "Resetting", 0), "Unhealthy") == ("True", "AutopilotNoExecute")
    lab.api.delete(first, gracePeriodSeconds=0)
    in_phase(lab, wrapper, "Running", 0)


def pod_group():
    made = component("PodGroup", "gang", {"minMember": 1})
    made["template"]["apiVersion"] = "scheduling.sigs.k8s.io/v1alpha1"
    return made


HOPELESS = {
    "the cluster does not serve podgroups.scheduling.sigs.k8s.io": pod_group(),
    "spec.template.spec.restartPolicy": job(pod=template(restartPolicy="Always")),
    "belongs to something else": component("Service", "taken", {"clusterIP": "None"}),
}


@pytest.mark.parametrize("cause", HOPELESS)
def test_what_cannot_be_created_fails_it_and_leaves_nothing_stuck(lab, cause):
    lab.queue()
    other = lab.create("Service", "taken", spec={"clusterIP": "None"})
    wrapper = wrap(lab, pod("first"), HOPELESS[cause], queue="main")
    assert finished(lab, wrapper) == "Failed"
    said = condition(in_phase(lab, wrapper, "Failed", 0), "Unhealthy")
    assert (said["reason"], cause in said["message"]) == ("CreateFailed", True), said
    lab.api.delete(wrapper)
    lab.gone(wrapper)
    lab.uses(0)
    lab.has("Pod")
    assert lab.api.get(other) == other


def test_a_passing_refusal_is_tried_again(lab):
    wrapper = wrap(lab, pod(serviceAccountName="late"))
    assert "late" in lab.told(wrapper, "CreateFailed")
    lab.create("ServiceAccount", "late")
    in_phase(lab, wrapper, "Running", 0)


def test_a_generated_name_is_recorded(lab):
    wrapped = pod()
    wrapped["template"]["metadata"] = {"generateName": "step-"}
    (listed,) = in_phase(lab, wrap(lab, wrapped), "Running")["status"]["componentStatus"]
    assert listed["name"].startswith("step-")
    lab.has("Pod", listed["name"])


def test_a_wrapped_train_job_is_charged_by_its_runtime_and_placed_by_a_patch(lab):
    lab.flavor(nodeLabels={"pool": "a"})
    lab.queue()
    trainer = {"numNodes": 2, "resourcesPerNode": {"requests": {"cpu": "2"}}}
    train = component("TrainJob", "tune", {"runtimeRef": {"name": "torch-distributed"}, "trainer": trainer})
    wrapper = wrap(lab, train, queue="main")
    pods = lab.pods(2, f"{W}appwrapper=wrapper")
    assert [each["spec"]["nodeSelector"] for each in pods] == [{"pool": "a"}] * 2
    lab.uses(4)
    assert len(lab.names("Workload")) == 1
    lab.end(*pods)
    assert finished(lab, wrapper) == "Succeeded"


@pytest.mark.parametrize("kind", ["LeaderWorkerSet", "Deployment", "StatefulSet"])
def test_a_wrapped_service_is_charged_once_even_with_a_queue_label_of_its_own(lab, kind):
    lab.queue()
    spec = {"replicas": 4, "selector": {"matchLabels": {"a": "b"}}, "template": server(labels={"a": "b"})}
    spec = lws_spec(leader=server()) if kind == "LeaderWorkerSet" else spec
    spec |= {"podManagementPolicy": "Parallel"} if kind == "StatefulSet" else {}
    wrapper = wrap(lab, component(kind, "llm", spec, metadata={"labels": {f"{K}queue-name": "main"}}), queue="main")
    pods = lab.pods(4)
    assert not any(each["spec"].get("schedulingGates") for each in pods)
    lab.run(*pods)
    lab.reaches(wrapper, "PodsReady")
    lab.uses(4)
    lab.api.delete(wrapper)
    lab.has("Workload")
    lab.has("Pod")


def test_a_wrapped_ray_job_pays_for_its_autoscaler_and_its_submitter(lab):
    lab.flavor()
    lab.queue(quotas={"plain": {"cpu": 4, "memory": "1Gi"}})
    cluster = cluster_spec(workers(maxReplicas=1), enableInTreeAutoscaling=True)
    wrapper = wrap(lab, component("RayJob", "run", {"entrypoint": "true", "rayClusterSpec": cluster}), queue="main")
    lab.pods(2)
    given = lab.workload_of(wrapper)["status"]["admission"]["podSetAssignments"]
    assert [each["resourceUsage"]["cpu"] for each in given] == ["1500m", "1", "500m"]
    lab.api.patch(lab.workload_of(wrapper), {"spec": {"active": False}})
    lab.uses(0)


def test_another_controllers_wrapper_is_left_alone(lab):
    wrapper = wrap(lab, pod(), spec={"managedBy": "example.com/other"})
    in_phase(lab, wrap(lab, pod("own"), name="own"), "Running")
    assert "status" not in lab.api.get(wrapper)
