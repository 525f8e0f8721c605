"""What is said of Workloads in states that a cluster passes through too quickly to look at."""

import pytest

from roadstead.api.kueue.workload import Workload
from roadstead.api.model import from_json
from roadstead.cli.tables import age
from roadstead.daily.jobs import summarize_workload
from tests.cli.manifests import GPU, template

THEN = "2030-01-01T00:00:00Z"


def summary(*conditions, active=True, gpus=2, deleted=None, **status):
    owner = {"apiVersion": "ray.io/v1", "kind": "RayJob", "name": "tune", "uid": "1", "controller": True}
    status["conditions"] = [
        {"type": type, "status": str(holds), "reason": reason, "message": f"{type} says", "lastTransitionTime": THEN}
        for type, holds, reason in conditions
    ]
    spec = {"active": active, "podSets": [{"count": 3, "template": template(gpus)}]}
    manifest = {
        "metadata": {"name": "w", "ownerReferences": [owner], "deletionTimestamp": deleted},
        "spec": spec,
        "status": status,
    }
    return summarize_workload(from_json(manifest, Workload))


RESERVED, RELEASED = ("QuotaReserved", True, "QuotaReserved"), ("QuotaReserved", False, "Pending")
ADMITTED, EVICTED = ("Admitted", True, "Admitted"), ("Evicted", True, "Preempted")
CHECK = {"name": "nodes", "state": "Pending", "message": "", "lastTransitionTime": THEN}


@pytest.mark.parametrize(
    ("job", "state", "message"),
    [
        (summary(), "Pending", None),
        (summary(RESERVED, admissionChecks=[CHECK]), "Reserved", "It waits for these admission checks: nodes."),
        (summary(RESERVED, ADMITTED, ("Evicted", False, "QuotaReserved")), "Admitted", None),
        (summary(RESERVED, ADMITTED, EVICTED), "Evicting", "Evicted says"),
        (summary(RELEASED, EVICTED), "Pending", "QuotaReserved says"),
        (summary(RELEASED, EVICTED, active=False), "Inactive", "Evicted says"),
        (summary(active=False), "Inactive", "Its Workload has spec.active set to false."),
        (summary(RESERVED, ADMITTED, ("Finished", True, "FailedToStart")), "Failed", "Finished says"),
    ],
)
def test_the_state_and_its_reason(job, state, message):
    assert (job.kind, job.name, job.state, job.message) == ("RayJob", "tune", state, message)


def test_what_was_given_is_added_up_over_the_pod_sets():
    sets = [
        {"name": "head", "flavors": {"cpu": "spot"}, "resourceUsage": {"cpu": "500m"}},
        {"name": "workers", "flavors": {"cpu": "h100", GPU: "h100"}, "resourceUsage": {"cpu": 2, GPU: 4}},
    ]
    job = summary(RESERVED, ADMITTED, admission={"podSetAssignments": sets})
    assert (job.resources, job.flavors) == ({"cpu": "2500m", GPU: "4"}, {"cpu": "h100,spot", GPU: "h100"})


def test_the_templates_stand_in_until_the_operator_has_counted():
    assert summary().resources == {"cpu": "1500m", GPU: "6"}
    assert summary(resourceRequests=[{"name": "main", "resources": {"cpu": 9}}]).resources == {"cpu": "9"}


@pytest.mark.parametrize("gpus", ["many", -1, {}])
def test_a_job_with_an_unusable_template_is_still_listed(gpus):
    assert summary(gpus=gpus).resources == {}


def test_ages():
    assert list(map(age, [-3, 119, 120, 7199, 7200, 172800])) == ["0s", "119s", "2m", "119m", "2h", "2d"]


def test_one_that_is_deleted_while_it_runs_is_shown_as_stopping():
    said = summary(RESERVED, ADMITTED, deleted=THEN)
    assert (said.state, said.message) == ("Evicting", "Its Workload is being deleted.")
