"""Uninstalling, and taking over from a stand-in for Kueue. The Workloads are worded as Kueue v0.19.2 was seen to."""

import json

from roadstead.api.kueue.configuration import API_VERSION, KIND
from tests.installation.site import HOME, HOOKS, OURS, refused
from tests.kinds.lab import name_of
from tests.kinds.rays import ELASTIC
from tests.kinds.samples import runtime, sample
from tests.support.laptop import shell
from tests.support.team import K, holds, stamp
from tests.support.waiting import eventually

KINDS = "Job", "Pod", "AppWrapper", "TrainJob", "RayCluster", "RayService", "StatefulSet"
KUEUE = "kueue-controller-manager"


def running_jobs(site):
    team = site.team(cpu=2 * len(KINDS) + 1)
    site.api.create(runtime(team.namespace))
    for kind in KINDS:
        for manifest in sample(kind, kind.lower(), team.namespace, {f"{K}queue-name": "main"}):
            if kind == "RayCluster":
                manifest["metadata"]["annotations"], manifest["spec"]["enableInTreeAutoscaling"] = ELASTIC, True
            site.api.create(manifest)
    eventually(lambda: not any(each["spec"].get("schedulingGates") for each in team.pods(2 * len(KINDS))))
    return team


def reword(api, workload):
    metadata = {
        key: workload["metadata"].get(key) for key in ("name", "namespace", "labels", "annotations", "ownerReferences")
    }
    for pod_set in workload["spec"]["podSets"]:
        for container in pod_set["template"]["spec"]["containers"]:
            match name_of(workload).partition("-")[0], container["name"]:
                case "appwrapper", _:
                    container["imagePullPolicy"] = "Always"
                case "trainjob", _:
                    del container["env"], container["ports"]
                case "raycluster", "autoscaler":
                    del container["image"]
                case "rayservice", _:
                    metadata["annotations"], metadata["labels"] = (
                        {},
                        {f"{K}job-uid": metadata["ownerReferences"][0]["uid"]},
                    )
    api.delete(workload)
    made = api.create({"kind": "Workload", "metadata": metadata, "spec": workload["spec"]})
    return api.patch(made, {"status": workload["status"]}, "status")


def start_kueue(api):
    config = {"apiVersion": API_VERSION, "kind": KIND, "waitForPodsReady": {"timeout": "1h"}}
    api.create({"kind": "ConfigMap", "metadata": {"name": KUEUE, "namespace": HOME}, "data": {"c": json.dumps(config)}})
    (deployment,) = sample("Deployment", KUEUE, HOME, {}, pods=1)
    volumes = [{"name": "config", "configMap": {"name": KUEUE}}]
    deployment["spec"]["template"]["spec"] = {
        "containers": [shell("trap exit TERM; sleep 1d & wait")],
        "volumes": volumes,
    }
    service = {"namespace": HOME, "name": "kueue-webhook-service"}
    rule = {"apiGroups": [K[:-1]], "apiVersions": ["*"], "resources": ["topologies"], "operations": ["CREATE"]}
    hook = {"name": "v.kb.io", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule]}
    hooks = {"apiVersion": HOOKS, "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "kueue-validating"}}
    group = "visibility.kueue.x-k8s.io"
    spec = {"group": group, "version": "v1beta2", "groupPriorityMinimum": 1, "versionPriority": 1, "service": service}
    visibility = {
        "apiVersion": "apiregistration.k8s.io/v1",
        "kind": "APIService",
        "metadata": {"name": f"v1beta2.{group}"},
    }
    (lease,) = api.list("Lease", HOME)
    api.patch(
        lease,
        {
            "spec": {
                "holderIdentity": f"{KUEUE}-a_1",
                "leaseDurationSeconds": 3600,
                "renewTime": stamp()[:-1] + ".000000Z",
            }
        },
    )
    made = (
        deployment,
        hooks | {"webhooks": [hook | {"clientConfig": {"service": service}}]},
        visibility | {"spec": spec},
    )
    return [api.create(each) for each in made]


def test_jobs_run_on_through_an_uninstall_and_a_takeover(installed):
    site, api = installed, installed.api
    team = running_jobs(site)
    waiting = team.job("waits", 2)
    team.waits(team.workload_of(waiting))
    pods = {each["metadata"]["uid"] for each in team.pods(2 * len(KINDS))}

    site("uninstall")
    assert not (site.hooks() or site.hooks("Mutating") or site.deployment())
    assert site.kubectl("get", "clusterroles,services,serviceaccounts", "-A", f"--selector={OURS}") == ""
    kept = [each for kind in ("Workload", "Pod", "ClusterQueue", "ResourceFlavor") for each in api.list(kind)]
    assert not [each for each in kept if K in str(each["metadata"].get("finalizers"))]
    assert "Webhook" not in {each["spec"]["conversion"]["strategy"] for each in api.list("CustomResourceDefinition")}
    assert api.get(waiting)["spec"]["suspend"]
    (of_set,) = (each for each in kept if name_of(each).startswith("statefulset-") and each["kind"] == "Workload")
    assert not any(each.get("controller") for each in of_set["metadata"]["ownerReferences"])

    workloads = [reword(api, each) for each in api.list("Workload", team.namespace) if holds(each, "Admitted")]
    assert len(workloads) == len(KINDS)
    kueue, *others = start_kueue(api)
    assert "add --take-over" in site.refusal("install")
    assert "Kueue runs" in site.problems()["rivals"]

    site("install", "--take-over")
    assert api.get(kueue)["spec"]["replicas"] == 0 and not any(map(api.get, others))
    assert site.leader().startswith("roadstead-")
    assert "waitForPodsReady" in site.kubectl("get", "configmap/roadstead-config", "-n", HOME, "-o", "yaml")
    team.started(team.job("marker", 0, parallelism=0))
    for each in workloads:
        assert (latest := api.get(each))["metadata"]["uid"] == each["metadata"]["uid"], name_of(each)
        assert (
            holds(latest, "Admitted") and not holds(latest, "Evicted") and "deletionTimestamp" not in latest["metadata"]
        )
    assert {each["metadata"]["uid"] for each in team.pods(2 * len(KINDS))} == pods

    # Their quota is counted, and comes back.
    assert api.get(waiting)["spec"]["suspend"]
    trained = next(each for each in workloads if name_of(each).startswith("trainjob"))
    api.patch(trained, {"spec": {"active": False}})
    team.started(waiting)
    assert api.get(trained)["metadata"]["uid"] == trained["metadata"]["uid"]
    site.check_logs()
    assert not refused(api.delete, kueue)
    site("uninstall")
