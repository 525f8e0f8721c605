"""Runs a task on every node of the Ray cluster, and says where each ran."""

import socket

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


@ray.remote(num_cpus=0)
def where() -> str:
    return socket.gethostname()


ray.init()
pinned = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in ray.nodes())
print("Tasks ran on", *sorted(ray.get([where.options(scheduling_strategy=each).remote() for each in pinned])))
