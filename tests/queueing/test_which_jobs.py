"""Which jobs are queued: those of a default queue, all of them if so configured, and never a queued job's children."""

import pytest

from tests.support.api import Api, Refused
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import K, Team, set_condition, template
from tests.support.waiting import eventually

QUEUE, MARK = f"{K}queue-name", "roadstead.dev/default-queue"
FLOW = {"apiVersion": "example.com/v1", "kind": "Flow"}


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as started:
        yield started


@pytest.fixture
def lone_team(plane):
    """For tests that run an operator of their own."""
    return Team(Api(plane.kubeconfig))


def marked(team, value="true"):
    namespace = {"kind": "Namespace", "metadata": {"name": team.namespace}}
    return team.until(namespace, lambda latest: latest["metadata"]["labels"].get(MARK) == value)


def child_of(team, parent, name, queue=None, **spec):
    owner = {key: parent[key] for key in ("apiVersion", "kind")} | {"controller": True}
    owner |= {key: parent["metadata"][key] for key in ("name", "uid")}
    metadata = {"name": name, "namespace": team.namespace, "ownerReferences": [owner]}
    metadata["labels"] = {QUEUE: queue} if queue else {}
    return team.api.create({"kind": "Job", "metadata": metadata, "spec": {"template": template()} | spec})


def settle(team):
    """Return once the operator has dealt with all jobs made so far."""
    team.workload_of(team.job(f"marker-{len(team.api.list('Job', team.namespace))}", queue="nowhere"))


def test_the_default_queue_takes_new_jobs_for_as_long_as_it_exists(team, api):
    earlier = team.job("earlier", queue=None)
    settle(team)
    team.queue("default", cpu=1)
    marked(team)
    job = team.job("plain", cpu=2, queue=None)
    assert (job["metadata"]["labels"][QUEUE], job["spec"]["suspend"]) == ("default", True)
    assert team.workload_of(job)["spec"]["queueName"] == "default"
    with pytest.raises(Refused, match="cannot be removed in a namespace that has a LocalQueue named default"):
        api.patch(job, {"metadata": {"labels": {QUEUE: None}}})
    assert team.job("choosy", queue="other")["metadata"]["labels"][QUEUE] == "other"
    assert team.job("blank", queue="")["metadata"]["labels"][QUEUE] == "default"
    assert api.get(earlier) == earlier

    api.delete(team.local_queue("default"))
    marked(team, None)
    assert not team.job("later", queue=None)["spec"]["suspend"]


def test_a_job_that_beats_the_hook_to_a_new_default_queue_is_caught(plane, lone_team):
    team = lone_team
    with Proxy(plane) as proxy, Operator(proxy.kubeconfig):
        with proxy.hold(method="PATCH", path=f"/namespaces/{team.namespace}$"):
            team.queue("default", cpu=1)
            job = team.job("quick", cpu=2, queue=None)
            assert not job["spec"]["suspend"]
            assert team.suspended(job)["metadata"]["labels"][QUEUE] == "default"
        team.waits(team.workload_of(job), "can never have more than")


def test_with_the_operator_down_only_namespaces_with_a_default_queue_refuse_unlabelled_jobs(plane, lone_team):
    team, other = lone_team, Team(lone_team.api)
    with Operator(plane.kubeconfig):
        team.queue("default")
        other.queue()
        marked(team)
        team.started(team.job("seen", queue=None))
    assert not other.job("free", queue=None)["spec"]["suspend"]
    with pytest.raises(Refused, match="failed calling webhook"):
        team.job("held", queue=None)


def test_all_jobs_of_managed_namespaces_can_be_queued(plane, lone_team):
    api = lone_team.api
    team = Team(api, {"queued": "yes"})
    selector = {"matchLabels": {"queued": "yes"}}
    with Operator(plane.kubeconfig, {"manageJobsWithoutQueueName": True, "managedJobsNamespaceSelector": selector}):
        lone_team.queue("default")
        outside = lone_team.job("outside", queue=None)
        team.queue()
        job = team.job("plain", queue=None)
        assert job["spec"]["suspend"]
        assert QUEUE in team.told(job, "Inadmissible")
        api.patch(job, {"metadata": {"labels": {QUEUE: "main"}}})
        team.started(job)
        team.queue("default")
        team.started(team.job("defaulted", queue=None))
        assert api.get(outside) == outside and not outside["spec"]["suspend"]


def test_descendants_get_no_workload_and_run_only_while_their_ancestor_is_admitted(team, api):
    parent = team.job("parent")
    workload = team.workload_of(parent)
    early = child_of(team, parent, "early", queue="main")
    assert early["spec"]["suspend"]
    grandchild = team.suspended(child_of(team, child_of(team, parent, "middle"), "grandchild"))
    assert "part of Job parent, which is not admitted" in team.told(grandchild, "Suspended")

    team.queue()
    team.started(parent)
    late = child_of(team, parent, "late", queue="main")
    api.patch(grandchild, {"spec": {"suspend": False}})
    settle(team)
    assert [api.get(each)["spec"]["suspend"] for each in (early, grandchild, late)] == [True, False, False]

    api.patch(workload, {"spec": {"active": False}})
    team.suspended(late)
    team.suspended(grandchild)
    assert not [each for child in (early, grandchild, late) for each in team.workloads_of(child)]


def test_a_child_is_queued_alone_until_its_parent_is(team, api):
    team.queue()
    parent = team.job("parent", queue=None, suspend=True)
    child = team.started(child_of(team, parent, "child", queue="main"))
    workload = team.workload_of(child)
    api.patch(parent, {"metadata": {"labels": {QUEUE: "nowhere"}}})
    team.gone(workload)
    assert api.get(child)["spec"]["suspend"]


def test_the_default_queue_takes_the_jobs_of_a_cron_job_but_not_those_of_a_job(team):
    parent = team.job("parent", queue=None)
    settle(team)
    team.queue("default")
    marked(team)
    spec = {"schedule": "@daily", "jobTemplate": {"spec": {"template": template()}}}
    nightly = child_of(team, team.create("CronJob", "cron", spec=spec), "nightly")
    child = child_of(team, parent, "child")
    team.workload_of(nightly)
    assert QUEUE not in child["metadata"]["labels"] and not child["spec"]["suspend"]


def test_a_chain_that_cannot_be_followed_holds_the_job_and_says_why(team, api):
    team.queue()
    chain = [team.job("level-0", queue=None)]
    for level in range(1, 11):
        chain.append(child_of(team, chain[-1], f"level-{level}"))
    team.started(child_of(team, chain[9], "deep-enough", queue="main"))
    too_deep = child_of(team, chain[10], "too-deep", queue="main")
    assert "more than 10" in team.told(too_deep, "JobNestingTooDeep")

    api.delete(chain[0])
    orphan = child_of(team, chain[0], "orphan", queue="main")
    assert "Job level-0" in team.told(orphan, "OwnerNotFound")
    assert orphan["spec"]["suspend"] and not team.workloads_of(orphan)
    api.patch(orphan, {"metadata": {"ownerReferences": None}})
    team.started(orphan)


def test_an_external_framework_is_an_ancestor_from_the_moment_that_its_kind_is_served(plane, lone_team):
    team, api = lone_team, lone_team.api
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Flow", "plural": "currents"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }

    def create_flow():
        manifest = FLOW | {"metadata": {"name": "flow", "labels": {QUEUE: "main"}}}
        try:
            return api.call("POST", f"/apis/example.com/v1/namespaces/{team.namespace}/currents", manifest)
        except Refused as refusal:
            assert refusal.status != 404
            raise

    with Operator(plane.kubeconfig, {"integrations": {"externalFrameworks": ["Flow.v1.example.com"]}}):
        team.queue()
        api.create({"kind": "CustomResourceDefinition", "metadata": {"name": "currents.example.com"}, "spec": spec})
        flow = eventually(create_flow)
        team.suspended(child_of(team, flow, "early"))

        owner = FLOW | {"name": "flow", "uid": flow["metadata"]["uid"], "controller": True}
        workload = team.admitted(api.patch(team.workload("flow"), {"metadata": {"ownerReferences": [owner]}}))
        settle(team)
        step = child_of(team, flow, "step", queue="main")
        assert not step["spec"]["suspend"]
        api.edit_status(workload, lambda status: set_condition(status, "Finished", True, "Succeeded"))
        team.suspended(step)
        assert not team.workloads_of(step)


def test_an_external_framework_that_is_misspelt_stops_the_start(plane):
    operator = Operator(plane.kubeconfig, {"integrations": {"externalFrameworks": ["example.com/flow"]}})
    with (
        pytest.raises(AssertionError, match=r"externalFrameworks\[0\] is 'example.com/flow'; write it as Kind"),
        operator,
    ):
        pass
