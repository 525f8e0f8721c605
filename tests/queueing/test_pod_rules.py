"""What hangs on the time, and on agreeing with Kueue to the byte."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import msgspec
import pytest

from roadstead.api.kueue.workload import Workload
from roadstead.api.model import encode, from_json
from roadstead.queueing.pods.pod import QueuedPod
from roadstead.queueing.pods.roster import Roster
from roadstead.queueing.pods.shapes import reshaped, role_hash
from tests.support.team import K, template

DEADLINE = datetime(2030, 1, 1, tzinfo=UTC)


def test_a_role_has_the_name_that_kueue_gives_it():
    assert role_hash({"containers": [{"name": "c", "image": "pause", "resources": {"requests": {}}}]}) == "a9f06f3a"


@pytest.mark.parametrize(
    ("other", "fields"),
    [
        (template(resources={"limits": {"cpu": "1000m"}}, labels={"a": "b"}, hostname="db"), []),
        (template(resources={"limits": {"cpu": "2"}}), ["spec.containers[0].resources.requests"]),
        (template(nodeSelector={"pool": "a"}), ["spec.nodeSelector"]),
        (template(initContainers=[{"name": "side"}]), ["spec.initContainers[0].resources.requests"]),
    ],
)
def test_what_changes_a_shape(other, fields):
    assert list(reshaped(*(msgspec.Raw(encode(each)) for each in (other, template())))) == fields


def stopped_group(past_grace):
    """A group of one, which was stopped by an eviction on a node that no longer answers."""
    metadata = {"name": "a", "uid": "1", "deletionTimestamp": DEADLINE, "deletionGracePeriodSeconds": 30}
    metadata["annotations"] = {f"{K}pod-group-name": "g", f"{K}role-hash": "main"}
    status = {"phase": "Running", "conditions": [{"type": "TerminationTarget", "status": "True"}]}
    pod = from_json({"metadata": metadata, "spec": template(nodeName="dead")["spec"], "status": status}, QueuedPod)
    owners = [{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1"}]
    manifest = {"metadata": {"name": "g", "ownerReferences": owners}, "spec": {"podSets": [{"template": template()}]}}
    visit = SimpleNamespace(now=DEADLINE + timedelta(seconds=past_grace), order=None, doomed=False, accounted_for=True)
    return Roster(visit, from_json(manifest, Workload), [pod])


@pytest.mark.parametrize(
    ("seconds", "holds_quota", "kept", "next_look"),
    [(59, True, True, 60), (60, False, True, 600), (600, False, False, None)],
)
def test_a_straggler_holds_quota_for_a_minute_and_awaits_its_replacement_for_ten(seconds, holds_quota, kept, next_look):
    roster = stopped_group(seconds)
    assert (roster.busy, any(roster.remembered()), not roster.deserted) == (holds_quota, kept, kept)
    assert min(((at - DEADLINE).total_seconds() for at in roster.deadlines()), default=None) == next_look
