"""Holds every revision of the cluster to the rules. It shares no code with the operator."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support.team import holds, says

NAMESPACE, HOME, LEASE = "soak", "kueue-system", "c1f6bfd2.kueue.x-k8s.io"


class Quota(NamedTuple):
    nominal: int
    limit: int
    """With what it may borrow."""


COHORT = {"red": Quota(6, 10), "green": Quota(6, 8), "blue": Quota(4, 16)}
COHORT_CPUS = sum(each.nominal for each in COHORT.values())
SPARE = "spare"
"""A queue outside the cohort that always has room."""

# The name of a job is part of the name of all that is made for it.
_JOB = re.compile(rf"({'|'.join([*COHORT, SPARE])})-\d{{5}}")


@dataclass
class Record:
    """What has become of one job."""

    objects: dict[str, list[str]] = field(default_factory=dict)
    """The finalizers of all that is stored for it now, by key."""
    running: set[str] = field(default_factory=set)
    admitted: float | None = None
    """When that was first seen."""
    finished: dict[str, str] = field(default_factory=dict)
    """The reason, by the Workload's UID."""
    dismissed: bool = False
    """Its user has deleted it while it ran."""


class Judge:
    def __init__(self):
        self.jobs = defaultdict(Record)
        self.leader = None
        self.tally = Counter()
        self.breaches = []
        self._reserved, self._live = {}, {}  # by key: the job, and its CPUs
        self._parallelism = {}  # by the UID of a Job
        self._wanted = {}  # by the key of a Job's pod that is neither ending nor surplus: that UID
        self._surplus = {}  # by the key of a pod that is not counted: that UID, until the pod is ending

    @staticmethod
    def wants(key):
        ours = f"/{NAMESPACE}/" in key and not key.startswith("/registry/events/") and _JOB.search(key)
        return ours or key.endswith(f"/leases/{HOME}/{LEASE}")

    def observe(self, change):
        stored, key = change.stored, change.key
        if key.endswith(LEASE):
            self.leader = stored and stored["spec"].get("holderIdentity")
            return
        job = _JOB.search(key)[0]
        record = self.jobs[job]
        if stored:
            record.objects[key] = stored["metadata"].get("finalizers", [])
        else:
            record.objects.pop(key, None)
        if "/workloads/" in key:
            breaches = self._workload(job, record, change)
        elif key.startswith("/registry/pods/"):
            breaches = self._pod(job, record, change)
        else:
            if stored and key.startswith("/registry/jobs/"):
                self._parallelism[stored["metadata"]["uid"]] = stored["spec"]["parallelism"]
            return
        self.breaches += (f"At revision {change.revision}, of {key}: {each}" for each in breaches)

    def leftovers(self):
        return {key: held for each in list(self.jobs.values()) for key, held in each.objects.copy().items()}

    def _workload(self, job, record, change):
        workload, had_quota = change.stored, self._reserved.pop(change.key, None)
        if not workload:
            return
        uid = workload["metadata"]["uid"]
        if holds(workload, "Finished"):
            if uid not in record.finished and record.finished:
                yield "a second Workload of the job has finished"
            record.finished[uid] = says(workload, "Finished")[1]
        elif record.finished:
            yield "the job had finished, and is queued again"
        elif workload.get("status", {}).get("admission"):
            self._reserved[change.key] = job, _reserved_cpus(workload)
            record.admitted = record.admitted or change.seen
            if not had_quota:
                queue = queue_of(job)
                self.tally["admissions"] += 1
                self.tally["admissions that borrow"] += (
                    queue in COHORT and _by_queue(self._reserved.values())[queue] > COHORT[queue].nominal
                )
            yield from _overdrafts("Workloads reserve", self._reserved.values())
        elif had_quota:
            self.tally["preemptions"] += says(workload, "Evicted") == ("True", "Preempted")

    def _pod(self, job, record, change):
        pod, was_live = change.stored, self._live.pop(change.key, None)
        phase = pod and pod["status"]["phase"]
        (record.running.add if phase == "Running" else record.running.discard)(change.key)
        self._note_surplus(change)
        if phase not in ("Pending", "Running") or not pod["spec"].get("nodeName"):
            return
        self._live[change.key] = job, _cpus(pod["spec"])
        if was_live:
            return
        self.tally["pods"] += 1
        if record.finished:
            yield "the job had finished, and runs again"
        # As in Kueue, the quota of a job that is deleted is free at once, while its pods are still stopping.
        counted = [
            (name, cpus)
            for key, (name, cpus) in self._live.items()
            if not (self.jobs[name].dismissed or key in self._surplus)
        ]
        yield from _overdrafts("live pods use", counted)

    def _note_surplus(self, change):
        """Kubernetes' Job controller makes a pod again if the answer was lost, and then deletes what is too many."""
        pod, key = change.stored, change.key
        if not pod or "deletionTimestamp" in pod["metadata"] or pod["status"]["phase"] not in ("Pending", "Running"):
            uid = self._wanted.pop(key, None)
            heir = next((other for other, its in self._surplus.items() if uid and its == uid), None)
            if heir and (not pod or "deletionTimestamp" in pod["metadata"]):  # So this was the one too many.
                self._wanted[heir], self._surplus[key] = self._surplus.pop(heir), None
            elif key in self._surplus:
                self._surplus[key] = None
            return
        uid = next((each["uid"] for each in pod["metadata"].get("ownerReferences", ()) if each["kind"] == "Job"), None)
        if uid not in self._parallelism or key in self._wanted or key in self._surplus:
            return
        if list(self._wanted.values()).count(uid) < self._parallelism[uid]:
            self._wanted[key] = uid
        else:
            self._surplus[key] = uid
            self.tally["surplus pods of Jobs"] += 1


def queue_of(job):
    return job.partition("-")[0]


def _cpus(pod_spec):
    return sum(int(each["resources"]["requests"]["cpu"]) for each in pod_spec["containers"])


def _reserved_cpus(workload):
    done = {each["name"]: each["count"] for each in workload["status"].get("reclaimablePods") or ()}
    pod_sets = workload["spec"]["podSets"]
    return sum(_cpus(each["template"]["spec"]) * (each["count"] - done.get(each["name"], 0)) for each in pod_sets)


def _by_queue(uses):
    totals = Counter()
    for job, cpus in uses:
        totals[queue_of(job)] += cpus
    return totals


def _overdrafts(who, uses):
    totals = _by_queue(uses)
    for queue, quota in COHORT.items():
        if totals[queue] > quota.limit:
            yield f"{who} {totals[queue]} CPUs of {queue}'s {quota.limit}: {sorted(uses)}"
    if (total := sum(totals[queue] for queue in COHORT)) > COHORT_CPUS:
        yield f"{who} {total} CPUs of the cohort's {COHORT_CPUS}: {sorted(uses)}"
