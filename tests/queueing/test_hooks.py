import json

import pytest

from tests.support.api import Refused
from tests.support.kubectl import Kubectl
from tests.support.team import K, template


def test_an_invalid_queue_is_refused_with_the_field_named(team, operated):
    groups = team.groups({"plain": {"cpu": -1}})
    manifest = {"apiVersion": f"{K}v1beta2", "kind": "ClusterQueue", "metadata": {"name": "bad"}}
    kubectl = Kubectl(operated.programs, operated.kubeconfig)
    result = kubectl.run("create", "-f", "-", input=json.dumps(manifest | {"spec": {"resourceGroups": groups}}))
    assert result.returncode == 1
    assert "spec.resourceGroups[0].flavors[0].resources[0].nominalQuota" in result.stderr


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("ResourceFlavor", {"nodeLabels": {"a b": "c"}}, "spec.nodeLabels"),
        ("Cohort", {"fairSharing": {"weight": "-1"}}, "spec.fairSharing.weight"),
    ],
)
def test_each_kind_is_checked(team, kind, spec, field):
    with pytest.raises(Refused, match=field):
        team.create_global(kind, "bad", spec=spec)


def test_a_misspelt_field_of_a_template_is_refused_with_its_path(team):
    pod = template()
    pod["spec"]["containers"][0]["resource"] = pod["spec"]["containers"][0].pop("resources")
    with pytest.raises(Refused, match=r"spec\.podSets\[0\]\.template\.spec\.containers\[0\]\.resource: .*'resources'"):
        team.workload("typo", pod=pod)


def test_a_workload_that_holds_quota_cannot_grow_or_swap_it(team, api):
    team.queue()
    workload = team.admitted(team.workload("held"))
    with pytest.raises(Refused, match=r"spec\.podSets\[0\]\.count"):
        api.patch(workload, {"spec": {"podSets": [workload["spec"]["podSets"][0] | {"count": 2}]}})
    with pytest.raises(Refused, match=r"status\.admission"):
        api.patch(workload, {"status": {"admission": {"clusterQueue": "other"}}}, "status")
    with pytest.raises(Refused, match=r"status\.admission"):
        api.patch(workload, {"status": {"admission": None}}, "status")


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"queue": "Not_A_Queue"}, "queue-name"),
        ({"parallelism": 3, "annotations": {f"{K}job-min-parallelism": "3"}}, "job-min-parallelism.*below the job's 3"),
        ({"parallelism": 3, "annotations": {f"{K}job-min-parallelism": "two"}}, "job-min-parallelism.*'two'"),
        ({"annotations": {f"{K}job-completions-equal-parallelism": "yes"}}, "must be true or false"),
        ({"annotations": {f"{K}job-completions-equal-parallelism": "true"}}, "spec.completionMode"),
    ],
)
def test_a_job_with_impossible_terms_is_refused(team, fields, problem):
    with pytest.raises(Refused, match=problem):
        team.job("bad", **fields)


@pytest.mark.parametrize("labels", [{"queue-name": "other"}, {"queue-name": None}, {"priority-class": "high"}])
def test_a_running_job_cannot_change_its_terms(team, api, labels):
    team.queue()
    job = team.started(team.job("running"))
    with pytest.raises(Refused, match="only while the job is suspended"):
        api.patch(job, {"metadata": {"labels": {K + key: value for key, value in labels.items()}}})


def test_a_job_cannot_shed_its_label_and_start_in_one_step(team, api):
    job = team.job("sly")
    with pytest.raises(Refused, match="queue-name"):
        api.patch(job, {"metadata": {"labels": {f"{K}queue-name": None}}, "spec": {"suspend": False}})


def test_jobs_of_the_cluster_itself_are_never_queued(api):
    metadata = {"name": "system", "namespace": "kube-system", "labels": {f"{K}queue-name": "main"}}
    assert not api.create({"kind": "Job", "metadata": metadata, "spec": {"template": template()}})["spec"]["suspend"]
