"""The judge excuses the pods that Kubernetes' Job controller makes twice, and no others."""

from tests.soak.judge import Judge
from tests.soak.store import Change


def job(name, parallelism):
    return f"/registry/jobs/soak/{name}", {"metadata": {"uid": name}, "spec": {"parallelism": parallelism}}


def pod(owner, number, **metadata):
    """Two of them fill the queue."""
    spec = {"nodeName": "node", "containers": [{"resources": {"requests": {"cpu": "4"}}}]}
    metadata["ownerReferences"] = [{"kind": "Job", "uid": owner}]
    stored = {"metadata": metadata, "spec": spec, "status": {"phase": "Running"}}
    return f"/registry/pods/soak/{owner}-{number}", stored


def breaches(*history):
    judge = Judge()
    for revision, (key, stored) in enumerate(history):
        judge.observe(Change(revision, key, stored, 0))
    return judge.breaches


FULL = job("green-00001", 2), pod("green-00001", 1), pod("green-00001", 2)


def test_a_pod_beyond_its_jobs_parallelism_is_not_counted():
    assert not breaches(*FULL, pod("green-00001", 3), pod("green-00001", 3, deletionTimestamp="now"))


def test_a_surplus_pod_counts_once_another_is_deleted_in_its_place():
    key, stopping = pod("green-00001", 1, deletionTimestamp="now")
    swapped = *FULL, pod("green-00001", 3), (key, stopping), (key, None)
    assert not breaches(*swapped)
    assert breaches(*swapped, job("green-00002", 1), pod("green-00002", 1))


def test_a_job_that_is_let_run_too_many_is_a_breach():
    assert breaches(*FULL, job("green-00001", 3), pod("green-00001", 3))


def test_another_job_is_a_breach():
    assert breaches(*FULL, job("green-00002", 1), pod("green-00002", 1))


def test_a_successor_is_a_breach_until_the_pod_before_it_has_gone():
    key, stopping = pod("green-00001", 1, deletionTimestamp="now")
    assert breaches(*FULL, (key, stopping), pod("green-00001", 3))
    assert not breaches(*FULL, (key, stopping), (key, None), pod("green-00001", 3))


def test_a_surplus_pod_of_a_job_that_has_finished_is_a_breach():
    finished = {"type": "Finished", "status": "True", "reason": "Succeeded"}
    workload = {"metadata": {"uid": "workload"}, "status": {"conditions": [finished]}}
    key = "/registry/kueue.x-k8s.io/workloads/soak/job-green-00001"
    (breach,) = breaches(*FULL, (key, workload), pod("green-00001", 3))
    assert breach.endswith("the job had finished, and runs again")
