"""Rules that several kinds share, in the cases that their hooks keep from a cluster."""

from datetime import UTC, datetime, timedelta

import pytest

from roadstead.api.checks import first_fault
from roadstead.api.model import from_json
from roadstead.api.ray.cluster import RayCluster
from roadstead.api.ray.validation import check_cluster
from roadstead.kinds.limits import deadline_after
from tests.kinds.rays import cluster_spec

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("container", "fault"),
    [
        ({"name": "ray"}, ""),
        ({"env": [{"value": "1"}]}, "spec: a pod template cannot be read: it lacks 'name'"),
        ("ray", "spec: a pod template cannot be read: 'str' object has no attribute 'get'"),
    ],
)
def test_a_misshapen_template_that_got_stored_is_a_fault_and_not_a_crash(container, fault):
    spec = cluster_spec()
    spec["headGroupSpec"]["template"]["spec"]["containers"] = [container]
    cluster = from_json({"metadata": {"name": "ray"}, "spec": spec}, RayCluster)
    assert first_fault(check_cluster(cluster)) == fault


def test_any_int64_gives_a_deadline():
    assert deadline_after(START, 60) == START + timedelta(minutes=1)
    assert deadline_after(START, -(2**63)) == START
    assert deadline_after(START, 2**63 - 1) > START.replace(year=2100)
