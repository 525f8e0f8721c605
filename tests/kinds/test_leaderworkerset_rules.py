"""The pure parts of LeaderWorkerSets: rollouts, and what each pod is told."""

import sys

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from roadstead.api.leaderworkerset.model import LeaderWorkerSetSpec
from roadstead.api.meta import Object
from roadstead.api.model import from_json
from roadstead.kinds.leaderworkerset.groups import Position
from roadstead.kinds.leaderworkerset.members import introduce
from roadstead.kinds.leaderworkerset.rollout import Step, next_step
from tests.kinds.lab import environment
from tests.kinds.serving import L, lws_spec


def spec_of(replicas, surge=0, unavailable=1, partition=0):
    rolling = {"maxSurge": surge, "maxUnavailable": unavailable, "partition": partition}
    return from_json(lws_spec(replicas, rolling=rolling), LeaderWorkerSetSpec)


def roll_out(spec, choose=min):
    """Each step, with the groups that are ready after it. `choose` picks the group that gets ready next."""
    ready, outdated = set(range(spec.replicas)), set(range(spec.replicas))
    step, history = Step(spec.replicas, 0, sys.maxsize), []
    for _ in range(100):
        step = next_step(spec, step, ready, outdated)
        replaced = {each for each in outdated if each >= step.partition}
        ready, outdated = {each for each in ready - replaced if each < step.groups}, outdated - replaced
        history.append((step, set(ready)))
        if starting := sorted(set(range(step.groups)) - ready):
            ready.add(choose(starting))
        elif next_step(spec, step, ready, outdated) == step:
            return history, outdated
    raise AssertionError(history)


@given(st.integers(1, 9), st.integers(0, 10), st.integers(0, 10), st.integers(0, 10), st.data())
def test_a_rollout_ends_and_keeps_within_its_bounds(replicas, surge, unavailable, partition, data):
    assume(surge or unavailable)
    spec = spec_of(replicas, surge, unavailable, partition)
    history, outdated = roll_out(spec, lambda starting: data.draw(st.sampled_from(starting)))
    assert outdated == set(range(min(partition, replicas)))
    assert history[-1][0].groups == replicas
    for step, ready in history:
        assert replicas <= step.groups <= replicas + min(surge, replicas)
        assert len(ready) >= replicas - unavailable


def test_surge_shrinks_towards_the_end():
    history, _ = roll_out(spec_of(4, surge=2, unavailable=2), max)
    assert [step.groups for step, _ in history] == [6, 6, 6, 6, 4, 4, 4]


def test_groups_that_do_not_serve_are_replaced_for_free():
    assert next_step(spec_of(3), Step(3, 0, sys.maxsize), set(), {0, 1, 2}).partition == 0
    assert next_step(spec_of(3), Step(3, 0, sys.maxsize), {0, 1}, {0, 1, 2}).partition == 2


def test_a_percentage_that_comes_to_nothing_still_lets_one_group_go():
    assert next_step(spec_of(3, unavailable="10%"), Step(3, 0, sys.maxsize), {0, 1, 2}, {0, 1, 2}).partition == 2


def introduced(worker, size, containers=None, **annotations):
    annotations = {f"{L}size": str(size)} | {L + key.replace("_", "-"): str(v) for key, v in annotations.items()}
    metadata = {"namespace": "ns", "annotations": annotations}
    pod = {"metadata": metadata, "spec": {"subdomain": "llm", "containers": containers or [{"name": "main"}]}}
    for _ in range(2):  # The API server may ask again.
        introduce(pod, from_json(pod, Object), Position("llm", 0, worker))
    return pod


@pytest.mark.parametrize(
    ("size", "each", "policy", "indexes"),
    [(4, 2, "LeaderWorker", "0011"), (5, 2, "LeaderWorker", "00011"), (5, 2, "LeaderExcluded", "-0011")],
)
def test_subgroups(size, each, policy, indexes):
    options = {"subgroup_size": each, "subgroup_policy_type": policy, "subgroup_exclusive_topology": "rack"}
    pods = [introduced(worker, size, **options) for worker in range(size)]
    assert "".join(pod["metadata"]["labels"].get(f"{L}subgroup-index", "-") for pod in pods) == indexes
    (term,) = pods[-1]["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    assert term["labelSelector"]["matchExpressions"][0]["values"] == [
        pods[-2]["metadata"]["labels"][f"{L}subgroup-key"]
    ]


def tpu_variables(worker, size, count=1, **annotations):
    containers = [{"name": f"c{n}", "resources": {"limits": {"google.com/tpu": 4}}} for n in range(count)]
    last = environment(introduced(worker, size, containers, **annotations)["spec"]["containers"][-1])
    return [last[f"TPU_{name}"] for name in ("WORKER_HOSTNAMES", "WORKER_ID", "PROCESS_PORT")]


def test_tpu_hosts_are_those_of_the_subgroup_that_have_tpus():
    assert tpu_variables(2, 3) == ["llm-0-1.llm,llm-0-2.llm", "1", "8476"]
    assert tpu_variables(1, 2, leader_requests_tpus="true") == ["llm-0.llm,llm-0-1.llm", "1", "8476"]
    assert tpu_variables(3, 5, subgroup_size=2) == ["llm-0-3.llm,llm-0-4.llm", "0", "8476"]
    assert tpu_variables(2, 3, count=2)[1:] == ["3", "8477"]
