"""Users who keep a cohort oversubscribed with jobs of every kind, and delete each once it has done its work."""

import itertools
import random
import threading
from collections import Counter
from typing import NamedTuple

from tests.kinds.samples import FINITE, manifest, runtime, sample
from tests.soak.judge import COHORT, COHORT_CPUS, NAMESPACE, SPARE
from tests.soak.rig import Failure, insist
from tests.support.team import K, template

OUTSTANDING = 14
"""Jobs at a time. They ask for about three times the cohort's quota."""
PRIORITIES = {"low": 1, "middle": 2, "high": 3}
ENDLESS = "RayCluster", "LeaderWorkerSet"
KINDS = *FINITE, *ENDLESS


class Job(NamedTuple):
    kind: str
    name: str
    pods: int
    manifests: list[dict]


class Load:
    def __init__(self, rig, seed):
        self.done = Counter()
        """Jobs that have run and are gone, by kind."""
        self._rig, self._api, self._random = rig, rig.api, random.Random(seed)
        self._numbers, self._spare_numbers = itertools.count(), itertools.count()
        self._outstanding, self._deleted = {}, set()
        self._closed, self._drained = threading.Event(), threading.Event()
        self._furniture = list(_furniture())

    def start(self):
        for each in self._furniture:
            insist(self._api.create, each)
        account = {"kind": "ServiceAccount", "metadata": {"name": "default", "namespace": NAMESPACE}}
        self._rig.until("the namespace's service account", lambda: self._api.get(account))
        self._rig.background(self._run)

    def probe(self):
        """When a new Workload, for which there is room, is admitted."""
        name = f"{SPARE}-{next(self._spare_numbers):05}"
        spec = {"queueName": SPARE, "podSets": [{"name": "main", "count": 1, "template": template()}]}
        insist(self._api.create, workload := manifest("Workload", name, NAMESPACE, spec))
        admitted = self._rig.until(f"the admission of {name}", lambda: self._rig.judge.jobs[name].admitted)
        insist(self._api.delete, workload)
        return admitted

    def drain(self):
        """Let every job end. Then one takes the whole cohort, which it cannot if any quota was lost."""
        self._closed.set()

        def drained():
            assert self._drained.is_set(), f"{list(self._outstanding)} have left {self._rig.judge.leftovers()}"
            return True

        self._rig.until("every job to finish and go", drained)
        self._submit(_job("Job", f"blue-{next(self._numbers):05}", "low", pods=1, cpu=COHORT_CPUS, seconds=0))
        self._rig.until("a job that needs the whole cohort", lambda: self._tend() or not self._outstanding)

    def clear(self):
        """Delete the queues and the flavor, whose finalizers hold while the operator thinks that they are in use."""
        held = [each for each in self._furniture if each["kind"] in ("ClusterQueue", "ResourceFlavor")]
        for each in held:
            insist(self._api.delete, each)
        self._rig.until("the queues and the flavor to go", lambda: not any(map(self._api.get, held)))

    def _run(self):
        jobs = self._jobs()
        while not self._rig.stopping.wait(0.1):
            self._tend()
            # However short the run, every kind has its turn.
            if not self._closed.is_set() or self.done.total() + len(self._outstanding) < len(KINDS):
                if len(self._outstanding) < OUTSTANDING:
                    self._submit(next(jobs))
            elif not self._outstanding:
                self._drained.set()
                return

    def _jobs(self):
        choice = self._random.choice
        while True:
            for kind in self._random.sample(KINDS, len(KINDS)):
                name = f"{choice(list(COHORT))}-{next(self._numbers):05}"
                # Nobody would replace the pods of a group that is preempted.
                priority = "high" if kind == "Pod" else choice(list(PRIORITIES))
                yield _job(
                    kind, name, priority, pods=choice((2, 2, 3)), cpu=choice((1, 1, 2)), seconds=choice((1, 2, 3))
                )

    def _submit(self, job):
        self._outstanding[job.name] = job
        for each in job.manifests:
            insist(self._api.create, each)
        self._rig.until(f"{job.name} in the history", lambda: self._rig.judge.jobs[job.name].objects)

    def _tend(self):
        for job in list(self._outstanding.values()):
            record = self._rig.judge.jobs[job.name]
            if job.name in self._deleted:
                if not record.objects:
                    self._deleted.remove(self._outstanding.pop(job.name).name)
                    self.done[job.kind] += 1
            elif job.kind in ENDLESS:
                if len(record.running) == job.pods:
                    record.dismissed = True
                    self._delete(job)
            elif record.finished:
                if (reasons := list(record.finished.values())) != ["Succeeded"]:
                    raise Failure(f"The {job.kind} {job.name} has finished as {reasons}.")
                self._delete(job)

    def _delete(self, job):
        self._deleted.add(job.name)
        for each in job.manifests:
            insist(self._api.delete, each)


def _furniture():
    yield {"kind": "Namespace", "metadata": {"name": NAMESPACE}}
    yield {"kind": "ResourceFlavor", "metadata": {"name": "plain"}}
    for name, value in PRIORITIES.items():
        yield {"kind": "WorkloadPriorityClass", "metadata": {"name": name}, "value": value}
    shared = {
        "cohortName": "all",
        "preemption": dict.fromkeys(("withinClusterQueue", "reclaimWithinCohort"), "LowerPriority"),
    }
    for name, (nominal, limit) in COHORT.items():
        yield from _queue(name, {"nominalQuota": nominal, "borrowingLimit": limit - nominal}, shared)
    yield from _queue(SPARE, {"nominalQuota": 100}, {})
    yield runtime(NAMESPACE)


def _queue(name, quota, spec):
    groups = [{"coveredResources": ["cpu"], "flavors": [{"name": "plain", "resources": [{"name": "cpu", **quota}]}]}]
    spec = spec | {"namespaceSelector": {}, "resourceGroups": groups}
    yield {"kind": "ClusterQueue", "metadata": {"name": name}, "spec": spec}
    yield manifest("LocalQueue", name, NAMESPACE, {"clusterQueue": name})


def _job(kind, name, priority, *, pods, cpu, seconds):
    labels = {f"{K}queue-name": name.partition("-")[0], f"{K}priority-class": priority}
    script = {"roadstead.dev/simulated-shutdown": "1s"}
    if kind not in ENDLESS:
        script["roadstead.dev/simulated-runtime"] = f"{seconds}s"
    return Job(kind, name, pods, sample(kind, name, NAMESPACE, labels, pods=pods, cpu=cpu, script=script))
