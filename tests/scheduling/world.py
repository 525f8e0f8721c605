"""A vocabulary for scheduling scenarios. A `World` plays the controllers' part, on a virtual clock.

    world = World()
    world.queue("team", on("default", cpu=4), within="LowerPriority")
    world.submit("batch", "team", cpu=4)
    world.submit("urgent", "team", cpu=4, priority=9)
    assert world.running == {"urgent"}

Every verb lets the scheduler come to rest. Victims stop at once, except those submitted as `slow`: see `release`.
"""

from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from roadstead.api.kueue.cluster_queue import ClusterQueue
from roadstead.api.kueue.cohort import Cohort
from roadstead.api.kueue.flavor import ResourceFlavor
from roadstead.api.kueue.layout import unpack
from roadstead.api.kueue.names import SLICE_REPLACEMENT_ANNOTATION
from roadstead.api.kueue.topology import HOSTNAME_LABEL, Topology
from roadstead.api.kueue.workload import Admission, Workload
from roadstead.api.meta import with_condition
from roadstead.api.model import from_json
from roadstead.api.nodes import Node
from roadstead.api.own.terms import expected_runtime
from roadstead.scheduling.decisions import Admit, Explain, Preempt
from roadstead.scheduling.obstacles import describe
from roadstead.scheduling.rules import Rules
from roadstead.scheduling.scheduler import Scheduler
from roadstead.scheduling.workloads import Surroundings, admission_of, request_of, reservation_of

# Far more than any scenario needs for one verb. They turn a loop into a failure.
MAX_ROUNDS = 1000
MAX_WAVES = 100

FAIR = Rules(fair_strategies=("LessThanOrEqualToFinalShare", "LessThanInitialShare"))


class Quota(NamedTuple):
    nominal: int | str
    borrow: int | None = None
    lend: int | None = None


def on(flavor, **quotas):
    """The quota on one flavor: for each resource a number or a `Quota`."""
    quotas = {name: quota if isinstance(quota, Quota) else Quota(quota) for name, quota in quotas.items()}
    resources = [
        {"name": name, "nominalQuota": nominal, "borrowingLimit": borrow, "lendingLimit": lend}
        for name, (nominal, borrow, lend) in quotas.items()
    ]
    return {"name": flavor, "resources": resources}


def pods(count=1, *, name="main", at_least=None, spec=None, topology=None, **requests):
    """A pod set. `spec` holds further fields of the pod."""
    template = {"spec": {"containers": [{"name": "main", "resources": {"requests": requests}}], **(spec or {})}}
    return {"name": name, "count": count, "minCount": at_least, "template": template, "topologyRequest": topology}


def _groups(flavors):
    """Flavors that offer the same resources form one group."""
    groups = {}
    for flavor in flavors:
        groups.setdefault(tuple(each["name"] for each in flavor["resources"]), []).append(flavor)
    return [{"coveredResources": resources, "flavors": members} for resources, members in groups.items()]


def _own(annotations):
    return {f"roadstead.dev/{key.replace('_', '-')}": str(value) for key, value in (annotations or {}).items()}


@dataclass
class Job:
    """What the cluster has stored about one Workload."""

    workload: Workload
    queue: str
    slow: bool
    admission: Admission | None = None
    reserved_at: float = 0
    evicted_at: float | None = None


class World:
    def __init__(self, rules=Rules()):
        self.rules = rules
        self.scheduler = Scheduler(rules)
        self.nodes, self.topologies = {}, {}
        self.now = 1_000_000.0
        self.flavors, self.cohorts, self.queues, self.jobs = {}, {}, {}, {}
        self.evictions = []  # (victim, preemptor, ground)
        self.contested = []  # the names of such admissions
        self.explanations = []  # the names in every Explain decision
        self._surroundings = Surroundings()
        self._held = False
        self.flavor("default")

    # Settings. Naming an object again replaces it.

    def flavor(self, name, **spec):
        self.flavors[name] = from_json({"metadata": {"name": name}, "spec": spec}, ResourceFlavor)
        self.scheduler.set_flavor(name, self.flavors[name])
        self.settle()

    def cohort(self, name, *flavors, parent=None, **spec):
        spec = {"parentName": parent, "resourceGroups": _groups(flavors), **spec}
        self.cohorts[name] = from_json({"metadata": {"name": name}, "spec": spec}, Cohort)
        self.scheduler.set_cohort(name, self.cohorts[name])
        self.settle()

    def queue(
        self, name, *flavors, cohort=None, strict=False, within=None, reclaim=None, borrowing=None, policy=None, **spec
    ):
        """`within`, `reclaim` and `borrowing` are the three preemption policies; `policy` has our own annotations."""
        spec = {
            "resourceGroups": _groups(flavors),
            "cohortName": cohort,
            "queueingStrategy": "StrictFIFO" if strict else "BestEffortFIFO",
            "preemption": {
                "withinClusterQueue": within,
                "reclaimWithinCohort": reclaim,
                "borrowWithinCohort": borrowing,
            },
            **spec,
        }
        metadata = {"name": name, "annotations": _own(policy)}
        self.queues[name] = from_json({"metadata": metadata, "spec": spec}, ClusterQueue)
        self.scheduler.set_queue(name, self.queues[name])
        self.settle()

    def topology(self, name, *levels):
        spec = {"levels": [{"nodeLabel": level} for level in levels]}
        self.topologies[name] = from_json({"metadata": {"name": name}, "spec": spec}, Topology)
        self.scheduler.set_topology(name, self.topologies[name])
        self.settle()

    def node(self, name, labels, *, ready=True, spec=None, **allocatable):
        status = {"allocatable": {"pods": 110} | allocatable, "conditions": [{"type": "Ready", "status": str(ready)}]}
        metadata = {"name": name, "labels": {HOSTNAME_LABEL: name} | labels}
        self.nodes[name] = from_json({"metadata": metadata, "spec": spec, "status": status}, Node)
        self.scheduler.set_node(name, self.nodes[name])
        self.settle()

    def delete_flavor(self, name):
        self.flavors.pop(name, None)
        self.scheduler.set_flavor(name, None)
        self.settle()

    def delete_cohort(self, name):
        self.cohorts.pop(name, None)
        self.scheduler.set_cohort(name, None)
        self.settle()

    def delete_queue(self, name):
        self.queues.pop(name, None)
        self.scheduler.set_queue(name, None)
        self.settle()

    # Workloads

    def submit(
        self,
        name,
        queue,
        *pod_sets,
        priority=0,
        slow=False,
        local_queue="",
        replaces="",
        limit=None,
        expected=None,
        **one_pod,
    ):
        """Takes pod sets, or the arguments of `pods` for a single one."""
        self.now += 0.001
        metadata = {"name": name, "uid": name, "creationTimestamp": datetime.fromtimestamp(self.now, UTC)}
        metadata["annotations"] = {SLICE_REPLACEMENT_ANNOTATION: replaces} | _own(
            expected and {"expected_runtime": f"{expected}s"}
        )
        spec = {"queueName": local_queue, "priority": priority, "podSets": pod_sets or [pods(**one_pod)]}
        spec["maximumExecutionTimeSeconds"] = limit
        self.jobs[name] = Job(from_json({"metadata": metadata, "spec": spec}, Workload), queue, slow)
        self._changed(name)

    def finish(self, name):
        """The Workload ends or is deleted, whether it runs or waits."""
        del self.jobs[name]
        self.scheduler.remove(name)
        self.settle()

    def release(self, *names):
        """These victims have stopped, and wait again."""
        for name in names:
            self._requeue(name)
        self.settle()

    def reprioritize(self, name, priority):
        job = self.jobs[name]
        job.workload = job.workload.replace(spec=job.workload.spec.replace(priority=priority))
        self._changed(name)

    def reclaim(self, name, **counts):
        """So many pods of each set have finished for good."""
        job = self.jobs[name]
        status = {"reclaimablePods": [{"name": pod_set, "count": count} for pod_set, count in counts.items()]}
        job.workload = job.workload.replace(status=from_json(status, type(job.workload.status)))
        self._changed(name)

    def move(self, name, queue):
        """Put a waiting Workload into another queue."""
        self.jobs[name].queue = queue
        self._changed(name)

    def _changed(self, name):
        self._tell(self.scheduler, name)
        self.settle()

    def _requeue(self, name):
        job = self.jobs[name]
        assert job.evicted_at is not None, f"{name} is no victim"
        job.admission = job.evicted_at = None
        self._tell(self.scheduler, name)

    def _tell(self, scheduler, name):
        job = self.jobs[name]
        if job.admission:
            reservation = reservation_of(self.stored(name), job.admission, self._surroundings)
            scheduler.reserve(reservation.replace(reserved_at=job.reserved_at, evicted_at=job.evicted_at))
        else:
            scheduler.enqueue(request_of(job.workload, job.queue, self._surroundings))

    # Time

    @contextmanager
    def at_once(self):
        """The scheduler gets no round until the block ends."""
        self._held = True
        yield
        self._held = False
        self.settle()

    def wait(self, seconds):
        until = self.now + seconds
        while (due := self.scheduler.next_due()) is not None and due <= until:
            assert due > self.now, "spinning: a round is due again at once"
            self.now = due
            self.settle()
        self.now = until

    def settle(self):
        if self._held:
            return
        for _ in range(MAX_WAVES):
            assert any(self.round() is None for _ in range(MAX_ROUNDS)), "spinning: the rounds do not come to rest"
            prompt = [name for name in sorted(self.stopping) if not self.jobs[name].slow]
            if not prompt:
                return
            for name in prompt:
                self._requeue(name)
        raise AssertionError(f"the evictions do not stop: {self.evictions[-6:]}")

    def round(self):
        decisions = self.scheduler.round(self.now)
        for decision in decisions or ():
            self.store(decision)
        return decisions

    def store(self, decision):
        """Make a decision true, and tell the scheduler of the result, as a watch would."""
        match decision:
            case Admit(request):
                job = self.jobs[request.key]
                self.contested += [request.key] * decision.contested
                job.admission, job.reserved_at = admission_of(decision), self.now
                self._tell(self.scheduler, request.key)
            case Preempt(victim, preemptor, ground):
                self.jobs[victim.key].evicted_at = self.now
                self.evictions.append((victim.key, preemptor.key, ground))
                self._tell(self.scheduler, victim.key)
            case Explain(keys):
                self.explanations += keys

    def stored(self, name):
        """The Workload, with the condition that its time limit counts from."""
        job = self.jobs[name]
        if not (job.admission and (job.workload.spec.maximum_execution_time_seconds or expected_runtime(job.workload))):
            return job.workload
        conditions = with_condition(
            (), "Admitted", True, "Admitted", "", now=datetime.fromtimestamp(job.reserved_at, UTC), generation=1
        )
        return job.workload.replace(status=job.workload.status.replace(conditions=conditions))

    def rebuilt(self):
        """A new scheduler that has been told what is stored: Workloads first, the order least like the old one's."""
        scheduler = Scheduler(self.rules)
        for name in reversed(self.jobs):
            self._tell(scheduler, name)
        for name, queue in self.queues.items():
            scheduler.set_queue(name, queue)
        for name, cohort in self.cohorts.items():
            scheduler.set_cohort(name, cohort)
        for name, flavor in self.flavors.items():
            scheduler.set_flavor(name, flavor)
        for name, topology in self.topologies.items():
            scheduler.set_topology(name, topology)
        for name, node in self.nodes.items():
            scheduler.set_node(name, node)
        return scheduler

    def restart(self):
        self.scheduler = self.rebuilt()
        self.settle()

    # Looking

    @property
    def running(self):
        return {name for name, job in self.jobs.items() if job.admission and job.evicted_at is None}

    @property
    def stopping(self):
        """Victims that still hold their quota."""
        return {name for name, job in self.jobs.items() if job.evicted_at is not None}

    @property
    def waiting(self):
        return {name for name, job in self.jobs.items() if not job.admission}

    def flavor_of(self, name, resource="cpu", pod_set="main"):
        return self._given(name, pod_set).flavors[resource]

    def count_of(self, name, pod_set="main"):
        return self._given(name, pod_set).count

    def domains_of(self, name, pod_set="main"):
        layout = unpack(self._given(name, pod_set).topology_assignment)
        return {"/".join(address): count for address, count in layout.domains}

    def _given(self, name, pod_set):
        assert self.jobs[name].admission, f"{name} waits: {self.why(name)}"
        return next(each for each in self.jobs[name].admission.pod_set_assignments if each.name == pod_set)

    def why(self, name):
        return describe(self.scheduler.obstacles(name))
