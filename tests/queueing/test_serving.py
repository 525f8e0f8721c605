"""StatefulSets, Deployments and pods under the real kube-controller-manager and kube-scheduler, on simulated nodes."""

import asyncio
import re
import threading
from contextlib import suppress
from itertools import groupby

import pytest
import yaml

from roadstead.local.fleet import parse_fleet
from roadstead.local.simulator import simulate_fleet
from tests.cli.commands import Roadstead
from tests.queueing.pods import MANAGED, QUEUE, PodTeam, counts, gates, held, owned_by
from tests.support.api import Api, Refused
from tests.support.cluster import start_controllers_without_nodes
from tests.support.history import History
from tests.support.operator import Operator
from tests.support.shared import shared
from tests.support.team import K, holds, says, template
from tests.support.waiting import eventually

SHUTDOWN, RUNTIME = "roadstead.dev/simulated-shutdown", "roadstead.dev/simulated-runtime"
PREEMPTING = {"withinClusterQueue": "LowerPriority"}
both_policies = pytest.mark.parametrize("policy", ["OrderedReady", "Parallel"])


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as plane, Operator(plane.kubeconfig):
        start_controllers_without_nodes(plane)  # After the CRDs, or garbage would lie for half a minute.
        loop, ready = asyncio.new_event_loop(), asyncio.Event()
        kubelets = loop.create_task(simulate_fleet(plane.kubeconfig, parse_fleet("racks=1,nodes=2"), ready))
        thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([kubelets])])
        thread.start()
        try:
            eventually(ready.is_set)
            yield plane
        finally:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(kubelets.cancel)
            thread.join()
            loop.close()


@pytest.fixture(scope="module")
def api(plane):
    return Api(plane.kubeconfig)


class Servers(PodTeam):
    def stateful_set(self, replicas, policy="Parallel", *, name="db", slow=False, **fields):
        pod = template(annotations={SHUTDOWN: "1h"} if slow else {}, terminationGracePeriodSeconds=3600)
        return self.replicated("StatefulSet", name, replicas, pod=pod, podManagementPolicy=policy, **fields)

    def pods(self, parent):
        return self.api.list("Pod", self.namespace, labelSelector=f"app={parent['metadata']['name']}")

    def serves(self, parent, ready, gated=0):
        """Its pods, once there are just these."""

        def attempt():
            pods = self.pods(parent)
            found = sorted("gated" if gates(p) else "ready" if holds(p, "Ready") else "other" for p in pods)
            assert found == ["gated"] * gated + ["ready"] * ready
            assert not any("deletionTimestamp" in each["metadata"] for each in pods)
            return [pods]

        return eventually(attempt)[0]

    def scale(self, parent, replicas):
        """As `kubectl scale` does, which no hook sees."""
        self.api.patch(parent, {"spec": {"replicas": replicas}}, "scale")

    def hurry(self, *pods):
        for pod in pods:
            self.api.patch(self.stopping(pod), {"metadata": {"annotations": {SHUTDOWN: "0"}}})
            self.gone(pod)


@pytest.fixture
def team(api):
    return Servers(api, bare=False)


def reservations(history):
    """The number of pods that a StatefulSet had quota for, or why it had none, at each change."""

    def standing(workload):
        admission = workload.get("status", {}).get("admission")
        return admission["podSetAssignments"][0]["count"] if admission else says(workload, "QuotaReserved")[1]

    versions = (each for _, each in history.until_now() if each["metadata"]["name"].startswith("statefulset-"))
    return [each for each, _ in groupby(map(standing, versions))]


def test_the_upstream_examples_run_and_are_listed(plane, team, api, tmp_path):
    folder = shared("upstream/examples/kueue")
    team.queue("user-queue", cpu=10)
    made = {}
    for path in (*folder.glob("pods-kueue-*"), *folder.glob("serving-workloads-sample-[ds]*")):
        for manifest in yaml.safe_load_all(path.read_text()):
            manifest["metadata"] |= {"namespace": team.namespace}
            made.setdefault(manifest["kind"], []).append(api.create(manifest))
    for parent in (*made["Deployment"], *made["StatefulSet"]):
        team.until(parent, lambda latest: latest["status"].get("readyReplicas") == 3)
    for pod in made["Pod"]:
        assert team.finished(team.workload_of(pod)) == "Succeeded"
    team.uses("600m", "user-queue")

    team.member("first", group="late", of=3, queue="user-queue")
    listed = Roadstead(tmp_path)("jobs", f"--kubeconfig={plane.kubeconfig}", "-n", team.namespace, "-o=json")
    jobs = yaml.safe_load(listed)["jobs"]
    assert sorted((each["kind"], each["state"], each["resources"]["cpu"]) for each in jobs) == [
        *[("Pod", "Admitted", "100m")] * 3,
        ("Pod", "Succeeded", "3"),
        ("PodGroup", "Pending", "1"),
        ("PodGroup", "Succeeded", "6"),
        ("StatefulSet", "Admitted", "300m"),
    ]
    assert {each["name"]: each["message"] for each in jobs if each["kind"] != "Pod"} == {
        "late": "It has 1 of its 3 pods.",
        "sample-group": None,
        "nginx-statefulset": None,
    }


def test_a_stateful_set_at_zero_holds_its_quota_until_its_pods_are_gone(plane, team, api):
    team.queue()
    db = team.stateful_set(2, slow=True)
    pods, workload = team.serves(db, 2), team.workload_of(db)
    team.until(workload, lambda latest: holds(latest, "PodsReady"))
    api.patch(db, {"spec": {"replicas": 0}})
    team.hurry(pods[0])
    team.settle()
    assert holds(api.get(workload), "QuotaReserved")
    team.uses(2)
    team.hurry(pods[1])
    team.on_hold(workload)
    team.uses(0)
    api.patch(db, {"spec": {"replicas": 3}})
    team.serves(db, 3)
    team.uses(3)
    assert counts(api.get(workload)) == [3]


@both_policies
def test_a_stateful_set_that_comes_back_larger_before_its_pods_are_gone_waits_for_them(plane, team, api, policy):
    team.queue()
    db = team.stateful_set(2, policy, slow=True)
    pods, workload = team.serves(db, 2), team.workload_of(db)
    history = History(plane.kubeconfig, "Workload", team.namespace)
    team.scale(db, 0)
    team.stopping(pods[1])
    if policy == "OrderedReady":  # Its first pod still runs, and only the operator can know that it was meant to stop.
        team.until(workload, lambda latest: "roadstead.dev/scaled-to-zero" in latest["metadata"]["annotations"])
    team.scale(db, 3)
    team.hurry(pods[0])
    eventually(lambda: any(map(gates, team.pods(db))))
    team.settle()
    team.uses(2)
    assert all(gates(each) for each in team.pods(db) if "deletionTimestamp" not in each["metadata"])
    team.hurry(pods[1])
    team.serves(db, 3)
    assert reservations(history) == [2, "OnHold", "Pending", 3]


@both_policies
def test_a_stateful_set_rolls_is_preempted_returns_and_is_deleted(plane, team, api, policy):
    team.flavor("owned", nodeLabels={"kubernetes.io/os": "linux"})
    team.queue(quotas={"owned": {"cpu": 3}}, preemption=PREEMPTING)
    db = team.stateful_set(3, policy, name="a" * 52)  # The longest that Kubernetes itself can run.
    before, workload = team.serves(db, 3), team.workload_of(db)
    assert len(workload["metadata"]["name"]) > 63 and not any(map(held, before))

    history = History(plane.kubeconfig, "Workload", team.namespace)
    containers = [db["spec"]["template"]["spec"]["containers"][0] | {"image": "next"}]
    api.patch(db, {"spec": {"template": {"spec": {"containers": containers}}}})
    for pod in reversed(before):
        team.gone(pod)
    for pod in team.serves(db, 3):
        assert (pod["spec"]["containers"][0]["image"], pod["metadata"]["labels"][QUEUE]) == ("next", "main")
        assert pod["spec"]["nodeSelector"] == {"kubernetes.io/os": "linux"}
    assert reservations(history) == [3]

    labels = {f"{K}priority-class": team.priority_class("high", 9)}
    urgent = team.ungated(team.pod("urgent", 2, labels=labels, annotations={RUNTIME: "1h"}))
    team.serves(db, 0, gated=3 if policy == "Parallel" else 1)
    api.delete(urgent)
    team.serves(db, 3)

    api.delete(db, "Foreground" if policy == "Parallel" else "Background")
    team.gone(workload)
    team.uses(0)
    assert not team.pods(db)


def test_a_stateful_set_that_is_scaled_past_the_hook_never_runs_more_than_was_admitted(team, api):
    team.queue()
    db = team.stateful_set(3)
    first = team.serves(db, 3)[0]
    with pytest.raises(Refused, match=r"spec\.replicas: a queued StatefulSet can be scaled only to zero"):
        api.patch(db, {"spec": {"replicas": 4}})
    team.scale(db, 2)
    team.uses(2)
    team.scale(db, 3)
    assert "scale it to zero first" in team.told(db, "CannotGrow")
    team.serves(db, 2, gated=1)
    api.delete(first)
    team.gone(first)
    assert [bool(gates(each)) for each in team.serves(db, 2, gated=1)] == [False, False, True]


def test_a_stateful_set_changes_its_queue_and_shape_only_at_rest(team, api):
    team.queue()
    db = team.stateful_set(1, queue="wrong")
    team.serves(db, 0, gated=1)
    api.patch(db, {"metadata": {"labels": {QUEUE: "main"}}})
    team.until(db, lambda latest: latest["status"].get("readyReplicas"))
    assert team.serves(db, 1)[0]["metadata"]["labels"][QUEUE] == "main"

    larger = {"spec": {"template": {"spec": {"containers": template(2)["spec"]["containers"]}}}}
    for change, error in [
        ({"metadata": {"labels": {QUEUE: "other"}}}, "queue-name]: can change only while none of its pods is ready"),
        ({"metadata": {"labels": {QUEUE: None}}}, "queue-name]: cannot be removed"),
        (larger, "spec.template.spec.containers[0].resources.requests: can change only while"),
    ]:
        with pytest.raises(Refused, match=re.escape(error)):
            api.patch(db, change)
    team.scale(db, 0)
    team.on_hold(team.workload_of(db))
    api.patch(db, larger)
    team.scale(db, 2)
    team.uses(4)


def test_a_stateful_set_gets_another_workload_and_its_orphans_keep_theirs(team, api):
    team.queue()
    db = team.stateful_set(2)
    pods, workload = team.serves(db, 2), team.workload_of(db)
    api.delete(workload)
    for each in (*pods, workload):
        team.gone(each)
    pods, workload = team.serves(db, 2), team.workload_of(db)

    api.delete(db, "Orphan")
    team.gone(db)
    team.settle()
    assert holds(api.get(workload), "Admitted") and not holds(api.get(workload), "Finished")
    for pod in pods:
        api.delete(pod)
    team.gone(workload)


def test_a_deployment_runs_as_many_pods_as_its_quota_allows(team, api):
    team.queue(cpu=2, preemption=PREEMPTING)
    labels = {f"{K}priority-class": team.priority_class("low", 1)}
    web = team.replicated("Deployment", "web", 3, queue="wrong", labels=labels, strategy={"type": "Recreate"})
    team.serves(web, 0, gated=3)
    api.patch(web, {"metadata": {"labels": {QUEUE: "main"}}})
    team.until(web, lambda latest: latest["status"].get("readyReplicas") == 2)
    pods = team.serves(web, 2, gated=1)
    assert not any(map(held, pods)) and all(each["metadata"]["labels"][MANAGED] for each in pods)
    assert {team.workload_of(each)["spec"]["priority"] for each in pods} == {1}

    labels = {f"{K}priority-class": team.priority_class("high", 9)}
    urgent = team.ungated(team.pod("urgent", labels=labels, annotations={RUNTIME: "1h"}))
    team.serves(web, 1, gated=2)
    api.delete(urgent)
    team.serves(web, 2, gated=1)
    api.delete(web)
    eventually(lambda: not api.list("Workload", team.namespace))
    team.uses(0)


def test_the_default_queue_takes_deployments_and_stateful_sets_but_nothing_twice(team, api):
    team.queue("default", cpu=9)
    namespace = {"kind": "Namespace", "metadata": {"name": team.namespace}}
    team.until(namespace, lambda latest: "roadstead.dev/default-queue" in latest["metadata"]["labels"])
    web, db = team.replicated("Deployment", "web", 1, queue=None), team.stateful_set(1, queue=None)
    job = team.job("job", queue=None, pod=template(labels={"app": "job"}, annotations={RUNTIME: "1h"}))
    team.serves(job, 1)
    metadata = {"name": "part", "namespace": team.namespace, "ownerReferences": owned_by(job)}
    spec = {"replicas": 0, "selector": {"matchLabels": {"app": "part"}}}
    spec["template"] = template(labels={"app": "part"}, restartPolicy="Always")
    part = api.create({"kind": "Deployment", "metadata": metadata, "spec": spec})
    team.settle()
    team.scale(part, 1)
    for parent in (web, db, part):
        team.serves(parent, 1)
    owners = [each["metadata"]["ownerReferences"][0] for each in api.list("Workload", team.namespace)]
    assert sorted(each["kind"] for each in owners if each["name"] != "marker") == ["Job", "Pod", "StatefulSet"]


def test_a_namespace_goes_whatever_state_its_pods_are_in(team, api):
    team.queue()
    forever = {RUNTIME: "1h"}
    team.serves(team.stateful_set(1), 1)
    team.ungated(team.pod("running", annotations=forever))
    team.pod("waiting", queue="missing")
    team.member("early", group="half")
    stopped = team.ungated(team.member("stopped", of=1, annotations=forever))
    api.patch(team.group_workload(), {"spec": {"active": False}})
    assert held(team.stopping(stopped))

    namespace = api.get({"kind": "Namespace", "metadata": {"name": team.namespace}})
    api.delete(namespace)
    eventually(lambda: not api.get(namespace), timeout=90)
    team.uses(0)


def test_a_stateful_set_that_adopts_running_pods_is_not_charged_for_them_again(team, api):
    team.queue(cpu=4)
    first = team.stateful_set(2)
    team.serves(first, 2)
    api.delete(first, "Orphan")
    team.gone(first)
    second = team.stateful_set(2)
    team.waits(team.workload_of(second), "were adopted")
    team.uses("2")
    for pod in team.serves(second, 2):
        api.delete(pod)
        team.gone(pod)
    team.serves(second, 2)
    team.admitted(team.workload_of(second))
    team.uses("2")
