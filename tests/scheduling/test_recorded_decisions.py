"""Kueue's recorded decisions, replayed on the core alone."""

import json
from datetime import UTC, datetime

import pytest

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.topology import Topology
from roadstead.api.kueue.workload import Workload
from roadstead.api.model import from_json
from roadstead.api.nodes import Node
from roadstead.scheduling.decisions import Admit, Preempt
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.scheduler import Scheduler
from roadstead.scheduling.workloads import Surroundings, request_of
from tests.scheduling.world import FAIR
from tests.support.shared import shared

FILES = ["quota", "cohort", "preemption", "hierarchy", "fair", "topology"]
SCENARIOS = [json.loads(line) for name in FILES for line in shared(f"decisions/{name}.jsonl").read_text().splitlines()]

# At these steps Kueue is stuck on a head whose flavor scans never line up, and starts nothing behind it although
# there is room. Roadstead parks that head, so the Workloads named here start, and the two histories part.
KUEUE_BLOCKED = {("quota-20", 5): {"w5"}, ("quota-38", 15): {"w3", "w11"}}


class Replay:
    def __init__(self, name, objects):
        self.scheduler = Scheduler(FAIR if name.startswith("fair") else Rules())
        self.now = 1_000_000.0
        self.local_queues = {}
        self.requests = {}
        self.admitted = {}
        for manifest in objects:
            name = manifest["metadata"]["name"]
            match manifest["kind"]:
                case "ResourceFlavor":
                    self.scheduler.set_flavor(name, from_json(manifest, ResourceFlavor))
                case "Topology":
                    self.scheduler.set_topology(name, from_json(manifest, Topology))
                case "Node":
                    self.scheduler.set_node(name, from_json(manifest, Node))
                case "Cohort":
                    self.scheduler.set_cohort(name, from_json(manifest, Cohort))
                case "ClusterQueue":
                    self.scheduler.set_queue(name, from_json(manifest, ClusterQueue))
                case "LocalQueue":
                    self.local_queues[name] = manifest["spec"]["clusterQueue"]

    def step(self, step):
        self.now += 10
        if "create" in step:
            workload = from_json(step["create"], Workload)
            name = workload.metadata.name
            created = datetime.fromtimestamp(self.now, UTC)
            workload = workload.replace(
                metadata=workload.metadata.replace(namespace="", uid=name, creation_timestamp=created)
            )
            self.requests[name] = request_of(workload, self.local_queues[workload.spec.queue_name], Surroundings())
            self.scheduler.enqueue(self.requests[name])
        else:
            name = step.get("finish") or step["delete"]
            self.scheduler.remove(name)
            self.admitted.pop(name, None)

        preempted = {}
        while victims := self.settle():
            preempted |= victims
            self.now += 0.5
            for name in victims:
                del self.admitted[name]
                self.scheduler.enqueue(self.requests[name])
        return {"admitted": dict(self.admitted), "preempted": preempted}

    def settle(self):
        victims = {}
        for decision in self.scheduler.settle(self.now):
            match decision:
                case Admit(request, pod_sets, layouts):
                    self.admitted[request.key] = {p.name: {"count": p.count, "flavors": p.flavors} for p in pod_sets}
                    for name, layout in layouts.items():
                        self.admitted[request.key][name]["domains"] = {"/".join(a): n for a, n in layout.domains}
                case Preempt(victim, _, ground):
                    victims[victim.key] = ground
        return victims


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_decides_as_kueue_did(scenario):
    replay = Replay(scenario["name"], scenario["objects"])
    for number, step in enumerate(scenario["steps"]):
        outcome = replay.step(step)
        unblocked = KUEUE_BLOCKED.get((scenario["name"], number), ())
        for name in unblocked:
            del outcome["admitted"][name]
        assert outcome == step["expect"], f"step {number}"
        if unblocked:
            break
