"""The pure parts of Ray's kinds: what a pod is told, and when a schedule ticks."""

from datetime import UTC, datetime, timedelta

import pytest

from roadstead.api.model import from_json
from roadstead.api.ray.cluster import RayCluster
from roadstead.api.ray.job import RayCronJobSpec
from roadstead.kinds.ray.cluster.pods import pod_of
from roadstead.kinds.ray.job.cron import MAX_MISSED, due_ticks
from tests.kinds.lab import environment
from tests.kinds.rays import R, cluster_spec, node, workers

USUAL = "--dashboard-agent-listen-port=52365"


def rendered(group=None, *, container=None, annotations=None, **spec):
    """The pod of a worker in this group, or without one of the head."""
    spec = cluster_spec(*[group] if group else (), **spec)
    (group or spec["headGroupSpec"])["template"]["spec"]["containers"][0] |= container or {}
    metadata = {"name": "ray", "namespace": "ns", "annotations": annotations or {}}
    cluster = from_json({"metadata": metadata, "spec": spec}, RayCluster)
    return pod_of(cluster, [*cluster.spec.groups()][-1][1], "cluster.local")["spec"]


def line(*arguments, **options):
    return environment(rendered(*arguments, **options)["containers"][0])["KUBERAY_GEN_RAY_START_CMD"]


def test_flags_follow_from_the_containers_resources():
    assert (
        line() == f"ray start --head --block {USUAL} --dashboard-host=0.0.0.0 --metrics-export-port=8080 --num-cpus=1"
    )
    limits = {"cpu": "2500m", "memory": "1Gi", "nvidia.com/mig-1g.5gb": 2, "google.com/tpu": 4}
    assert line(workers(), container={"resources": {"limits": limits}}) == (
        f"ray start --address=ray-head-svc.ns.svc.cluster.local:6379 --block {USUAL} --memory=1073741824"
        " --metrics-export-port=8080 --num-cpus=3 --num-gpus=2 --resources='{\"TPU\":4}'"
    )


def test_the_users_parameters_resources_and_labels_come_first():
    params = {"block": "false", "verbose": "True", "quiet": "false", "include-dashboard": "false", "num-cpus": "0"}
    flags = line(workers(rayStartParams=params)).split()
    assert {"--block", "--verbose", "--include-dashboard=false", "--num-cpus=0"} <= set(
        flags
    ) and "--quiet" not in flags
    flags = line(workers(resources={"CPU": "8", "it's": "500m"}, labels={"zone": "a", "rack": "1"}))
    assert "--labels=rack=1,zone=a" in flags and "--num-cpus=8 --resources='{\"it'\"'\"'s\":0.5}'" in flags
    tpus = {"resources": {"limits": {"google.com/tpu": 4}}}
    assert line(workers(rayStartParams={"resources": '"{\\"own\\": 1}"'}), container=tpus).endswith(
        '\'{"TPU":4,"own":1}\''
    )


def test_the_users_command_runs_first_unless_it_starts_ray_itself():
    def command(*words, **options):
        return rendered(container={"command": list(words)}, **options)["containers"][0]

    assert command("pip", "install x")["args"][0].startswith(
        "pip install x && ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}; ray start"
    )
    assert "args" not in command("sh", "-c", "ray start --head")
    assert "args" not in command("own", annotations={f"{R}overwrite-container-cmd": "true"})


@pytest.mark.parametrize(
    ("asked", "requests"),
    [({"cpu": 4, "memory": "1Gi"}, {"cpu": "200m", "memory": "256Mi"}), ({"cpu": "50m"}, {"cpu": "50m"})],
)
def test_the_container_that_waits_for_the_head_costs_no_quota(asked, requests):
    (waiter,) = rendered(workers(pod=node(resources={"limits": asked})))["initContainers"]
    assert (waiter["name"], waiter["resources"]["requests"]) == ("wait-gcs-ready", requests)


def test_ray_is_told_that_it_needs_no_token_unless_its_user_may_have_set_one():
    def mode(**container):
        return environment(rendered(container=container)["containers"][0]).get("RAY_AUTH_MODE")

    assert mode() == "disabled"
    assert mode(env=[{"name": "RAY_AUTH_TOKEN", "value": "t"}]) is mode(envFrom=[{"secretRef": {"name": "s"}}]) is None


def test_probes_go_by_rays_version():
    assert rendered(rayVersion="2.53.0")["containers"][0]["readinessProbe"]["httpGet"] == {
        "path": "/api/healthz",
        "port": 52365,
    }
    assert (
        "8265/api/gcs_healthz" in rendered(rayVersion="2.9.3")["containers"][0]["livenessProbe"]["exec"]["command"][2]
    )


def ticks(schedule, last, now, zone="UTC"):
    spec = from_json({"schedule": schedule, "timeZone": zone, "jobTemplate": {}}, RayCronJobSpec)
    due, following = due_ticks(spec, *(datetime.fromisoformat(each).replace(tzinfo=UTC) for each in (last, now)))
    return [f"{each:%d %H:%M}" for each in (*due, following)]


def test_a_schedule_ticks_in_its_zone_through_a_change_of_the_clocks():
    assert ticks("0 9 * * ?", "2027-03-26T08:00", "2027-03-28T07:00", "Europe/Paris") == [
        "27 08:00",
        "28 07:00",
        "29 07:00",
    ]
    assert ticks("@every 90m", "2027-01-01T00:10", "2027-01-01T03:10") == ["01 01:40", "01 03:10", "01 04:40"]


def test_only_so_many_missed_ticks_are_made_up():
    found = ticks("* * * * *", "2000-01-01T00:00", "2027-01-01T12:00:30")
    assert found[0] == f"{datetime(2027, 1, 1, 12, tzinfo=UTC) - timedelta(minutes=MAX_MISSED - 1):%d %H:%M}"
    assert found[-2:] == ["01 12:00", "01 12:01"]
