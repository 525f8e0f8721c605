"""RayServices, with stand-ins for the dashboards of their heads."""

from contextlib import ExitStack

import pytest

from tests.kinds.lab import name_of, refusal
from tests.kinds.rays import R, cluster_spec, dashboard, heads, node, workers
from tests.support.team import K, condition, says
from tests.support.waiting import eventually

CONFIG = "applications: [{name: app, import_path: 'model:v%s'}]"


class Site:
    """A service whose clusters each have a dashboard of their own, at another port."""

    def __init__(self, lab, stack):
        self.lab, self._stack = lab, stack
        self._node = lab.api.create({"kind": "Node", "metadata": {"name": lab.named("node")}})
        stack.callback(lab.api.delete, self._node)

    def config(self, cpu=1):
        self.board = self._stack.enter_context(dashboard())
        head = node(port=self.board.port)
        return {"rayClusterConfig": cluster_spec(workers(pod=node(cpu, terminationGracePeriodSeconds=0)), head=head)}

    def create(self, queue=None, annotations=None, **spec):
        spec = self.config() | {"serveConfigV2": CONFIG % 1, "rayClusterDeletionDelaySeconds": 3600} | spec
        self.service = self.lab.submit("RayService", "llm", spec, queue=queue, annotations=annotations)
        return self.service

    def change(self, **spec):
        self.lab.api.patch(self.service, {"spec": spec})

    def cluster(self, which):
        status = self.lab.until(self.service, lambda latest: latest.get("status", {}).get(f"{which}ServiceStatus"))[
            "status"
        ]
        return status[f"{which}ServiceStatus"]["rayClusterName"]

    def start(self):
        """Its pending cluster is given its applications, which are not running yet."""
        name = self.cluster("pending")
        self.lab.run(heads(self.lab, name), address="127.0.0.1")
        (worker,) = self.lab.pods(1, f"{R}cluster={name},{R}node-type=worker")
        self.lab.bind(worker, self._node)  # Or it would be no endpoint.
        self.lab.run(worker, address="10.0.0.9")
        eventually(lambda: self.board.applications)
        return name

    def serve(self, name):
        self.board.applications["app"] = {"status": "RUNNING", "deployments": {"model": {"status": "HEALTHY"}}}
        for each in ("serve", "head"):
            self.lab.child(
                "Service", f"llm-{each}-svc", lambda latest: latest["spec"]["selector"][f"{R}cluster"] == name
            )
        return self.lab.reaches(self.service, "Ready")


@pytest.fixture
def site(lab):
    with ExitStack() as stack:
        yield Site(lab, stack)


def test_it_is_ready_once_its_applications_run_and_takes_a_new_configuration_in_place(lab, site):
    service = site.create()
    name = site.start()
    assert says(lab.api.get(service), "Ready") == ("False", "Initializing")
    assert "llm-serve-svc" not in lab.names("Service")
    status = site.serve(name)["status"]
    assert (status["serviceStatus"], status["numServeEndpoints"]) == ("Running", 1)
    deployments = status["activeServiceStatus"]["applicationStatuses"]["app"]["serveDeploymentStatuses"]
    assert deployments == {"model": {"status": "HEALTHY"}}
    assert heads(lab)["metadata"]["labels"][f"{R}serve"] == "false"  # No proxy answers there.

    site.change(serveConfigV2=CONFIG % 2)
    eventually(
        lambda: (
            [each["applications"][0]["import_path"] for each in site.board.bodies("PUT")] == ["model:v1", "model:v2"]
        )
    )
    site.board.applications = {}
    eventually(lambda: site.board.applications)
    lab.has("RayCluster", name)


def test_a_second_cluster_takes_its_own_quota_and_takes_over_only_once_it_serves(lab, site):
    queue = lab.queue(cpu=3)
    service = site.create("main")
    site.serve(old := site.start())
    old_board = site.board
    assert name_of(lab.workload_of(service)).startswith("rayservice-llm-")

    site.change(serveConfigV2=CONFIG % 2, **site.config(cpu=2))
    lab.reaches(service, "UpgradeInProgress")
    (waiting,) = eventually(lambda: [each for each in lab.workloads_of(service) if old not in name_of(each)])
    lab.waits(waiting, "insufficient")
    assert len(lab.names("Pod")) == 2
    lab.api.patch(queue, {"spec": {"resourceGroups": lab.groups({"plain": {"cpu": 5}})}})
    new = site.start()
    lab.uses(5)
    assert lab.child("Service", "llm-serve-svc")["spec"]["selector"] == {f"{R}cluster": old, f"{R}serve": "true"}
    assert len(old_board.bodies("PUT")) == 1

    site.serve(new)
    lab.child("RayCluster", old, lambda latest: "roadstead.dev/retired-at" in latest["metadata"]["annotations"])
    site.change(rayClusterDeletionDelaySeconds=0)
    lab.has("RayCluster", new)
    lab.uses(3)
    lab.has("Workload", name_of(waiting))
    lab.api.delete(service)
    lab.has("Workload")


def test_an_upgrade_that_is_taken_back_ends_and_an_added_group_needs_none(lab, site):
    service = site.create()
    site.serve(name := site.start())
    config = service["spec"]["rayClusterConfig"]
    site.change(**site.config())
    lab.child("RayCluster", site.cluster("pending"))
    site.change(
        rayClusterConfig=config
        | {"workerGroupSpecs": [config["workerGroupSpecs"][0] | {"replicas": 7}, workers("more")]}
    )
    lab.has("RayCluster", name)
    lab.pods(1, f"{R}group=more")
    lab.until(service, lambda latest: says(latest, "UpgradeInProgress") == ("False", "NoPendingCluster"))


def test_suspended_it_has_nothing_and_resumed_it_starts_again(lab, site):
    lab.queue()
    service = site.create("main")
    site.serve(site.start())
    site.change(suspend=True)
    assert says(lab.reaches(service, "Suspended"), "Ready") == ("False", "SuspendRequested")
    lab.has("Service")
    lab.uses(0)
    site.change(suspend=False)
    site.serve(site.start())


def test_it_gives_up_when_it_does_not_serve_in_time_until_it_is_changed(lab, site):
    service = site.create(annotations={f"{R}initializing-timeout": "2s"})
    lab.until(service, lambda latest: says(latest, "Ready") == ("False", "InitializingTimeout"))
    lab.has("RayCluster")
    lab.api.patch(service, {"metadata": {"annotations": None}, "spec": {"serveConfigV2": CONFIG % 2}})
    site.serve(site.start())


def test_a_configuration_that_ray_refuses_is_told(lab, site):
    service = site.create()
    site.board.refusal = "route_prefix is wrong"
    lab.run(heads(lab), address="127.0.0.1")
    assert "route_prefix is wrong" in lab.told(service, "FailedToUpdateServeApplications")


def test_a_cluster_that_is_refused_shows_in_its_status(lab, site):
    lab.queue("default")

    def refused():
        service = site.create(rayClusterConfig=cluster_spec(enableInTreeAutoscaling=True))
        latest = lab.until(service, lambda each: lab.names("RayCluster") or "cannot be made" in str(each.get("status")))
        lab.api.delete(service)
        lab.has("RayCluster")
        return "elastic-job" in condition(latest, "Ready")["message"]

    eventually(refused)  # The first may come before the default queue is in force.


def test_an_orphaned_cluster_is_queued_again_by_itself(lab, site):
    lab.queue()
    service = site.create("main")
    lab.pods(2)
    cluster = lab.child("RayCluster", site.cluster("pending"))
    lab.api.delete(service, "Orphan")
    lab.admitted(lab.workload_of(cluster))
    lab.has("Workload", name_of(lab.workload_of(cluster)))
    lab.pods(2)


def test_what_cannot_work_is_refused_with_its_field(site):
    for complaint, fields in {
        "spec.serveConfigV2: cannot be read": {"serveConfigV2": "- a list"},
        "through a gateway is not supported": {"upgradeStrategy": {"type": "NewClusterWithIncrementalUpgrade"}},
        "podset-required-topology]: 'a b' is not a valid name": {
            "queue": "main",
            "rayClusterConfig": cluster_spec(head=node(annotations={f"{K}podset-required-topology": "a b"})),
        },
        "initializing-timeout]: 'soon' is not a duration": {"annotations": {f"{R}initializing-timeout": "soon"}},
        "rayClusterConfig.enableInTreeAutoscaling: in a queue": {
            "queue": "main",
            "rayClusterConfig": cluster_spec(enableInTreeAutoscaling=True),
        },
    }.items():
        assert complaint in refusal(site.create, **fields)
