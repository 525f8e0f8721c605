import pytest

from tests.kinds.lab import refusal, replicated
from tests.support.team import K, template

CLAIMS = {"volumeClaimPolicies": [{"templates": [{"metadata": {"name": "data"}, "spec": {}}]}]}


def failing(**rule):
    return {"failurePolicy": {"rules": [{"action": "FailJobSet", **rule}]}}


@pytest.mark.parametrize(
    ("name", "jobs", "spec", "complaint"),
    [
        ("x" * 46, [replicated()], {}, "metadata.name: gives a pod of workers a name such as"),
        ("js", [replicated("Workers")], {}, "spec.replicatedJobs[0].name"),
        ("js", [replicated(replicas=10**9)], {}, "at most 10000 Jobs"),
        ("js", [replicated(replicas=-1)], {}, "replicas: cannot be negative"),
        (
            "js",
            [replicated(job={"paralelism": 2})],
            {},
            "[0].template.spec.paralelism: unknown field; did you mean 'parallelism'",
        ),
        ("js", [replicated(job={"parallelism": "two"})], {}, "[0].template.spec.parallelism: must be a whole number"),
        ("js", [{"name": "a", "template": {}}], {}, "template.spec.template.spec.containers"),
        ("js", [replicated("a", after={"b": "Ready"}), replicated("b")], {}, "[0].dependsOn[0].name"),
        (
            "js",
            [replicated("a"), replicated(after={"a": "Ready"})],
            {"startupPolicy": {"startupPolicyOrder": "InOrder"}},
            "[1].dependsOn",
        ),
        (
            "js",
            [replicated(job={"completions": None})],
            {"coordinator": {"replicatedJob": "workers"}},
            "spec.coordinator.replicatedJob: the Job template of 'workers' must be Indexed, and set spec.completions",
        ),
        (
            "js",
            [replicated()],
            {"coordinator": {"replicatedJob": "workers", "podIndex": 1}},
            "spec.coordinator.podIndex",
        ),
        (
            "js",
            [replicated()],
            {"successPolicy": {"operator": "All", "targetReplicatedJobs": ["worker"]}},
            "did you mean 'workers'",
        ),
        ("js", [replicated()], failing(onJobFailureReasons=["Crash"]), "rules[0].onJobFailureReasons[0]"),
        ("js", [replicated()], failing(onJobFailureMessagePatterns=["("]), "is not a regular expression"),
        ("js", [replicated()], failing(name="a b"), "rules[0].name"),
        (
            "js",
            [replicated()],
            {"failurePolicy": {"restartStrategy": "InPlaceRestart"}},
            "InPlaceRestart is not supported",
        ),
        ("js", [replicated()], {"network": {"subdomain": "a.b"}}, "spec.network.subdomain"),
        ("js", [replicated()], {"managedBy": "me"}, "spec.managedBy"),
        ("js", [replicated()], CLAIMS, "no container has a volumeMount named 'data'"),
        (
            "js",
            [replicated() | {"template": replicated()["template"] | {"metadata": {"labels": {f"{K}queue-name": "a"}}}}],
            {},
            "put this label on the JobSet",
        ),
    ],
)
def test_what_is_refused(lab, name, jobs, spec, complaint):
    assert complaint in refusal(lab.jobset, name, *jobs, spec=spec)


def test_a_generated_name_is_measured_too(lab):
    def create(prefix):
        metadata = {"generateName": prefix, "namespace": lab.namespace}
        return lab.api.create({"kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": [replicated()]}})

    assert create("x" * 40)
    assert "metadata.name" in refusal(create, "x" * 41)


def test_a_queue_takes_no_more_replicated_jobs_than_a_workload_has_pod_sets(lab):
    jobs = [replicated(f"job{index}") for index in range(19)]
    assert "spec.replicatedJobs: a queue takes 1 to 18" in refusal(lab.jobset, "js", *jobs, queue="main")


def test_a_claim_that_exists_is_used_only_if_it_is_to_be_retained(lab):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    lab.create("PersistentVolumeClaim", "data-js", spec=claim)
    pod = template()
    pod["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    assert "set retentionPolicy.whenDeleted to Retain" in refusal(lab.jobset, "js", replicated(pod=pod), spec=CLAIMS)


def test_its_defaults_are_stored_and_its_manifest_can_be_applied_again(lab):
    bare = {"name": "a", "template": {"spec": {"template": {"spec": {"containers": [{"name": "c", "image": "i"}]}}}}}
    spec = (jobset := lab.jobset("js", bare, spec=failing()))["spec"]
    job = spec["replicatedJobs"][0]["template"]["spec"]
    assert (job["completionMode"], job["template"]["spec"]["restartPolicy"]) == ("Indexed", "OnFailure")
    assert spec["network"] == {"enableDNSHostnames": True, "publishNotReadyAddresses": True}
    assert (spec["successPolicy"], spec["startupPolicy"]) == ({"operator": "All"}, {"startupPolicyOrder": "AnyOrder"})
    assert spec["failurePolicy"]["rules"][0]["name"] == "failurePolicyRule0"
    assert lab.api.patch(jobset, {"spec": {"replicatedJobs": [bare], **failing()}})["spec"] == spec


def test_what_can_change_and_when(lab):
    jobset = lab.jobset("js")

    def change(*jobs, **spec):
        return lab.api.patch(jobset, {"spec": spec | ({"replicatedJobs": jobs} if jobs else {})})

    assert "spec.failurePolicy" in refusal(change, failurePolicy={"maxRestarts": 1})
    assert "spec.managedBy" in refusal(change, managedBy="example.com/other")
    assert "spec.replicatedJobs[0].replicas: cannot be changed" in refusal(change, replicated(replicas=2), suspend=True)
    assert "containers[0].resources.requests.cpu: cannot be changed" in refusal(change, replicated(pod=template(2)))
    moved = replicated(pod=template(nodeSelector={"zone": "b"}))
    assert "nodeSelector: can change only while the JobSet is suspended" in refusal(change, moved)
    assert change(moved, suspend=True)
