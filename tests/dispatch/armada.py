"""A manager and two workers, each a real control plane with an operator. The workers' pods are simulated."""

import asyncio
import json
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from roadstead.local.fleet import parse_fleet
from roadstead.local.simulator import simulate_fleet
from tests.kinds.lab import Submitting
from tests.kinds.samples import runtime, sample
from tests.support.api import Api
from tests.support.cluster import run_to_completion
from tests.support.confined import ConfinedOperator
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import K, holds, says
from tests.support.waiting import eventually

HOME, CHECK = "kueue-system", "multikueue"
LOST_AFTER = "4s"
FOR_EVER = {"roadstead.dev/simulated-runtime": "1h"}


def named(kind, name):
    return {"kind": kind, "metadata": {"name": name}}


def check_of(workload):
    (state,) = workload["status"]["admissionChecks"]
    return state


class Worker:
    """The manager reaches it through a proxy."""

    def __init__(self, name, plane, stack):
        self.name, self.plane, self.api = name, plane, Api(plane.kubeconfig)
        self.ran = defaultdict(set)
        """By namespace, the names and UIDs of all pods that have had a node."""
        self.proxy = stack.enter_context(Proxy(plane, remember=2000))
        stack.enter_context(Operator(plane.kubeconfig))
        run_to_completion(plane.start_controllers())
        self._stopping, ready = threading.Event(), asyncio.Event()
        for work in (lambda: asyncio.run(self._simulate(ready)), self._watch_pods):
            (thread := threading.Thread(target=work, daemon=True)).start()
            stack.callback(thread.join)
        stack.callback(self._stopping.set)
        eventually(ready.is_set)

    async def _simulate(self, ready):
        task = asyncio.create_task(simulate_fleet(self.plane.kubeconfig, parse_fleet("racks=2,gpus=0"), ready))
        while not self._stopping.is_set():
            await asyncio.wait([task], timeout=0.2)

    def _watch_pods(self):
        since = self.api.call("GET", "/api/v1/pods")["metadata"]["resourceVersion"]
        while not self._stopping.is_set():
            stream = self.api.raw("GET", f"/api/v1/pods?watch=1&timeoutSeconds=1&resourceVersion={since}")
            for pod in (json.loads(line)["object"] for line in stream.splitlines()):
                meta, since = pod["metadata"], pod["metadata"]["resourceVersion"]
                if pod["spec"].get("nodeName"):
                    self.ran[meta["namespace"]].add((meta["name"], meta["uid"]))

    @contextmanager
    def cut_off(self):
        with self.proxy.answer(503):
            self.proxy.cut_watches()
            yield


class Armada:
    def __init__(self, control_plane, stack):
        def worker(name):
            own = stack.enter_context(ExitStack())
            return Worker(name, own.enter_context(control_plane()), own)

        with ThreadPoolExecutor() as threads:
            starting = threads.map(worker, ("east", "west"))
            self.plane = stack.enter_context(control_plane())
            self.api = Api(self.plane.kubeconfig)
            self.operator = ConfinedOperator(self.plane, {"multiKueue": {"workerLostTimeout": LOST_AFTER}})
            self.east, self.west = self.workers = list(starting)
        stack.enter_context(self.operator)

    def connected(self, name):
        return eventually(lambda: holds(self.api.get(named("MultiKueueCluster", name)), "Active"))

    def unusable(self, name, reason):
        """What it says."""
        cluster = named("MultiKueueCluster", name)
        eventually(lambda: says(self.api.get(cluster), "Active") == ("False", reason))
        return self.api.get(cluster)["status"]["conditions"][0]["message"]


class Crew(Submitting):
    """A team on the manager, with a namespace and a queue of the same names on each worker."""

    def __init__(self, armada, cpu=100, **room):
        super().__init__(armada.api)
        self.workers = {each.name: each for each in armada.workers}
        self.there = {name: Submitting(each.api, name=self.namespace) for name, each in self.workers.items()}
        self.create("ServiceAccount", "default")
        for name, team in self.there.items():
            team.queue(cpu=room.get(name, 0))
            team.api.create(runtime(self.namespace))
            team.child("ServiceAccount", "default")
        self.api.create(runtime(self.namespace))
        queue = self.queue(cpu=cpu, admissionChecksStrategy={"admissionChecks": [{"name": CHECK}]})
        self.reaches(queue, "Active")

    def make_room(self, name, cpu):
        groups = self.groups({"plain": {"cpu": cpu}})
        self.there[name].api.patch(named("ClusterQueue", self.named("main")), {"spec": {"resourceGroups": groups}})

    def send(self, kind, name="work", *, script=FOR_EVER, labels=None, **size):
        """The job, or the first of its pods."""
        manifests = sample(
            kind, name, self.namespace, {f"{K}queue-name": "main"} | (labels or {}), script=script, **size
        )
        return [self.api.create(each) for each in manifests][0]  # noqa: RUF015

    def runs_on(self, workload, name):
        def check(latest):
            chosen = latest.get("status", {}).get("clusterName")
            return chosen == name and holds(latest, "Admitted") and not holds(latest, "Evicted")

        return self.until(workload, check, timeout=60)

    def running_pods(self, name, count):
        team = self.there[name]
        return eventually(lambda: (pods := team.pods(count)) and all(holds(p, "Ready") for p in pods) and pods)

    def nothing_on(self, *names):
        for team in map(self.there.get, names):
            team.has("Workload")
            team.has("Pod")
            for kind in ("Job", "JobSet", "LeaderWorkerSet", "RayCluster", "RayJob", "RayService", "AppWrapper"):
                team.has(kind)

    def ran_on(self, name):
        return self.workers[name].ran[self.namespace]
