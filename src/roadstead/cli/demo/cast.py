"""The fleet, the teams and their jobs, as the manifests that an administrator and the teams would write."""

from collections.abc import Iterator
from dataclasses import dataclass

from roadstead.api.core import NAMESPACES
from roadstead.api.kueue.cluster_queue import CLUSTER_QUEUES
from roadstead.api.kueue.flavor import RESOURCE_FLAVORS
from roadstead.api.kueue.local_queue import LOCAL_QUEUES
from roadstead.api.kueue.names import QUEUE_LABEL
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json
from roadstead.local.fleet import Pool, count_gpus
from roadstead.local.placement import GPU
from roadstead.local.script import RUNTIME
from roadstead.local.simulated_nodes import GPU_MODEL_LABEL

POOL = Pool(name="gpu", racks=2, nodes=2, gpus=8)
GPUS = count_gpus((POOL,))

BORROWER, OWNER = TEAMS = "vision", "speech"
"""Each has a namespace, a LocalQueue and a ClusterQueue of its name."""
QUOTA = GPUS // len(TEAMS)

_FLAVOR = "h100"


@dataclass(frozen=True)
class Part:
    """A job of one pod, which takes a whole node."""

    team: str
    name: str
    seconds: int

    def manifest(self) -> Json:
        container = {"name": "train", "image": "trainer", "resources": {"limits": {GPU: POOL.gpus}}}
        template = {
            "metadata": {"annotations": {RUNTIME: f"{self.seconds}s"}},
            "spec": {"restartPolicy": "Never", "containers": [container]},
        }
        return {
            "metadata": {"namespace": self.team, "name": self.name, "labels": {QUEUE_LABEL: self.team}},
            "spec": {"template": template},
        }


# The last to be admitted are preempted, and start over. They are the shorter ones, which keeps the story short.
EARLY = (
    Part(BORROWER, "detector", 24),
    Part(BORROWER, "segmenter", 24),
    Part(BORROWER, "sweep-1", 13),
    Part(BORROWER, "sweep-2", 13),
)
LATE = Part(OWNER, "transcriber", 7), Part(OWNER, "vocoder", 6)
PARTS = (*EARLY, *LATE)


def setting() -> Iterator[tuple[Resource[Object], Json]]:
    yield RESOURCE_FLAVORS, {"metadata": {"name": _FLAVOR}, "spec": {"nodeLabels": {GPU_MODEL_LABEL: POOL.model}}}
    quota = {"name": _FLAVOR, "resources": [{"name": GPU, "nominalQuota": QUOTA}]}
    rules = {
        "cohortName": "lab",
        "namespaceSelector": {},
        "preemption": {"reclaimWithinCohort": "Any"},
        "resourceGroups": [{"coveredResources": [GPU], "flavors": [quota]}],
    }
    for team in TEAMS:
        yield NAMESPACES, {"metadata": {"name": team}}
        yield CLUSTER_QUEUES, {"metadata": {"name": team}, "spec": rules}
        yield LOCAL_QUEUES, {"metadata": {"namespace": team, "name": team}, "spec": {"clusterQueue": team}}
