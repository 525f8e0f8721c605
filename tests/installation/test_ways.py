"""Each way to install, on the embedded node."""

import pytest

from roadstead.installation.plan import make_plan
from tests.installation.site import HOME, NOWHERE
from tests.kinds.foreign import definition, install
from tests.kinds.lab import replica
from tests.kinds.samples import ENDLESS, FINITE, runtime, sample
from tests.support.team import K, holds
from tests.support.tools import DEPLOY
from tests.support.waiting import eventually

SPARK = {"mode": "cluster", "driver": {"coreRequest": "1"}, "executor": {"instances": 1, "coreRequest": "1"}}
QUEUED_ONLY = {
    ("sparkoperator.k8s.io/v1beta2", "SparkApplication"): SPARK,
    ("kubeflow.org/v2beta1", "MPIJob"): {"mpiReplicaSpecs": {"Launcher": replica(), "Worker": replica()}},
    ("kubeflow.org/v1", "TFJob"): {"tfReplicaSpecs": {"Worker": replica()}},
    ("kubeflow.org/v1", "XGBoostJob"): {"xgbReplicaSpecs": {"Worker": replica()}},
    ("kubeflow.org/v1", "PaddleJob"): {"paddleReplicaSpecs": {"Worker": replica()}},
    ("kubeflow.org/v1", "JAXJob"): {"jaxReplicaSpecs": {"Worker": replica()}},
}


@pytest.fixture(scope="module", autouse=True)
def others_definitions(site):
    install(site.api, *(definition(*each) for each in QUEUED_ONLY))


def chart(site, tools):
    cluster = f"--kubeconfig={site.kubeconfig}", "--namespace=queues"
    over_what_is_left = "--take-ownership", "--force-conflicts"
    yield "queues"
    tools("helm", "install", "roadstead", DEPLOY / "chart", "--create-namespace", *over_what_is_left, *cluster)
    yield
    assert "helm upgrade" in site.refusal("install")
    tools("helm", "upgrade", "roadstead", DEPLOY / "chart", *cluster)


def applying(site, namespace, text):
    yield namespace
    site.kubectl("apply", "--filename=-", input=text)
    yield
    again = site.kubectl("apply", "--filename=-", input=text).splitlines()
    assert not [each for each in again if each.startswith("customresourcedefinition") and "unchanged" not in each]


def printed(site, _):
    return applying(site, HOME, site.manifests())


def standalone(site, tools):
    return applying(site, HOME, tools.overlay("standalone"))


def kubeflow_platform(site, tools):
    site.api.create({"kind": "Namespace", "metadata": {"name": "kubeflow"}})
    return applying(site, "kubeflow", tools.overlay("kubeflow-platform"))


@pytest.mark.parametrize(
    "way", [chart, kubeflow_platform, pytest.param(standalone, marks=pytest.mark.thorough), printed]
)
def test_it_is_not_ready_too_early_can_be_applied_again_and_queues_every_kind(uninstalled, tools, way):
    site, steps = uninstalled, way(uninstalled, tools)
    namespace = next(steps)
    next(steps)
    eventually(lambda: holds(site.deployment(namespace), "Available"), timeout=120, interval=0.01)
    team = site.team(cpu=40)  # It makes no second attempt at any of its objects.
    hooks, replicas = site.hooks()["webhooks"], {each["metadata"]["uid"] for each in site.replicas(namespace)}

    next(steps, None)
    assert site.hooks()["webhooks"] == hooks
    site.api.create(runtime(team.namespace))
    for kind in (*FINITE, *ENDLESS):
        for manifest in sample(kind, kind.lower(), team.namespace, {f"{K}queue-name": "main"}):
            site.api.create(manifest)
    for (api_version, kind), spec in QUEUED_ONLY.items():
        team.foreign(api_version, kind, spec)

    def admitted():
        workloads = site.api.list("Workload", team.namespace)
        assert [holds(each, "Admitted") for each in workloads] == [True] * (
            len(FINITE + ENDLESS) + 1 + len(QUEUED_ONLY)
        )
        return {owner["kind"] for each in workloads for owner in each["metadata"]["ownerReferences"]}

    assert eventually(admitted) >= {each.kind for family in make_plan().families for each in family.jobs}
    pods = 2 * len(FINITE + ENDLESS)
    eventually(lambda: [each["spec"].get("nodeSelector") for each in team.pods(pods)] == [NOWHERE] * pods)
    running = site.replicas(namespace)
    assert {each["metadata"]["uid"] for each in running} == replicas and len(replicas) == 2
    assert {each["spec"]["serviceAccountName"] for each in running} == {"roadstead"}
    site.check_logs(namespace)
    site.api.delete({"kind": "Namespace", "metadata": {"name": team.namespace}})
