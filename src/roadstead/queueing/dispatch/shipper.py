"""Makes and removes the copies on one worker, as the manager's Workloads say. It decides nothing itself."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from roadstead.api import paths
from roadstead.api.kueue.names import (
    JOB_UID_LABEL,
    ORIGIN_LABEL,
    ORIGIN_UID_ANNOTATION,
    PRIORITY_CLASS_LABEL,
)
from roadstead.api.kueue.workload import Workload
from roadstead.api.meta import Object, Resource
from roadstead.api.model import Json, combined, merge_patch
from roadstead.api.whole import Document
from roadstead.kube.client import ApiError
from roadstead.kube.controller import Controller
from roadstead.kube.effects import Effect, Priority, Wake, Write, create, delete, patch
from roadstead.queueing.dispatch.carriers import Carrier
from roadstead.queueing.dispatch.link import Holding, Link
from roadstead.queueing.dispatch.voyages import VOYAGE_ANNOTATION, Voyage, Voyages
from roadstead.queueing.jobs.originals import ORIGINALS_ANNOTATION

GENERATION_ANNOTATION = "roadstead.dev/origin-generation"
"""On a job's copy, the generation of the manager's job whose changes it has."""
DOUBT_PAUSE = timedelta(seconds=1)


class Shipper:
    def __init__(self, voyages: Voyages, link: Link) -> None:
        self._voyages = voyages
        self._link = link
        self.controller = Controller(f"worker {link.name}", self._reconcile, link.writer, self._refused)

    def _refused(self, key: str, write: Write, error: ApiError) -> None:
        said = f"refused the {write.resource.kind}: {error.message.rstrip('.')}"
        if write.method == "POST" and self._link.refusals.get(key) != said:
            self._link.refusals[key] = said
            self._link.tell(key)

    def _reconcile(self, key: str, now: datetime) -> Iterator[Effect]:
        link, voyage = self._link, self._voyages.get(key)
        if not self._voyages.known:
            return
        held = link.holding(key)
        if voyage is None or not voyage.wanted_on(link.name):
            link.refusals.pop(key, None)
            # Where quota waits for it, the Workload goes first: the worker lets it go only when the pods are gone.
            awaited = voyage and voyage.chosen == link.name and not voyage.workload.finished and held.workload
            yield from self._remove(Holding(held.workload, []) if awaited else held)
        elif (leftovers := self._leftovers(voyage, held)) != Holding(None, []):
            yield from self._remove(leftovers)
        elif voyage.carrier is None or link.lack(voyage.carrier):
            return
        elif not voyage.chosen:
            yield from self._offer(voyage, voyage.carrier, held.workload, now)
        elif voyage.leads and held.workload and running(held.workload):
            yield from self._deliver(voyage, voyage.carrier, {each.key: each for _, each in held.cargo})

    def _leftovers(self, voyage: Voyage, held: Holding) -> Holding:
        """Of an earlier voyage, or of a part of this one that is over."""
        name, theirs = self._link.name, held.workload
        cargo = [(of, each) for of, each in held.cargo if not (voyage.chosen and voyage.sent(each, name))]
        # Nobody on the worker would give back the quota of a Workload that has no job yet.
        spent = theirs and not voyage.chosen and (theirs.finished or (theirs.quota and theirs.holds("Evicted")))
        return Holding(theirs if theirs and (spent or not voyage.sent(theirs, name)) else None, cargo)

    def _remove(self, held: Holding) -> Iterator[Write]:
        link = self._link
        found: Iterable[tuple[Resource[Object], Object | None]] = (
            *((link.copies[carrier].resource, each) for carrier, each in held.cargo),
            (link.workloads.resource, held.workload),
        )
        return (delete(resource, each, Priority.RELEASE) for resource, each in found if each and not each.deleting)

    def _offer(self, voyage: Voyage, carrier: Carrier, theirs: Workload | None, now: datetime) -> Iterator[Effect]:
        link, ours = self._link, voyage.workload
        if theirs:
            link.refusals.pop(ours.key, None)
            if theirs.spec.priority != ours.spec.priority and not theirs.quota:
                rank = {"priority": ours.spec.priority, "priorityClassRef": ours.spec.priority_class_ref}
                yield _as_user(patch(link.workloads.resource, theirs, {"spec": rank}, Priority.STATUS))
        elif any(
            link.writer.may_land((carrier.resource.group, carrier.resource.plural, each.key), "")
            for each in voyage.cargo
        ):
            yield Wake(now + DOUBT_PAUSE)  # A job of an earlier voyage that arrived now would start on this Workload.
        else:
            meta = ours.metadata
            labels = {key: value for key, value in meta.labels.items() if key != JOB_UID_LABEL}
            annotations = {key: value for key, value in meta.annotations.items() if key != ORIGINALS_ANNOTATION}
            metadata = {"name": meta.name, "namespace": meta.namespace, "labels": labels, "annotations": annotations}
            manifest = combined({"metadata": metadata, "spec": carrier.demand(ours)}, self._marks(voyage))
            yield _as_user(create(link.workloads.resource, manifest, Priority.ADMISSION))

    def _deliver(self, voyage: Voyage, carrier: Carrier, copies: dict[str, Document]) -> Iterator[Write]:
        resource, owners = self._link.copies[carrier].resource, voyage.workload.metadata.owner_references
        wanted = {each.uid for each in owners} - {each.metadata.uid for each in voyage.cargo if each.deleting}
        for copy in copies.values():
            if copy.metadata.annotations.get(ORIGIN_UID_ANNOTATION, owners[0].uid) not in wanted and not copy.deleting:
                yield delete(resource, copy, Priority.RELEASE)
        for job in voyage.cargo:
            if present := copies.get(job.key):
                if changes := _changes(carrier, job, present):
                    yield _as_user(patch(resource, present, changes, Priority.STATUS))
            elif (carrier.replaceable or not voyage.landed) and carrier.can_leave(job):
                origin = {ORIGIN_UID_ANNOTATION: job.metadata.uid, GENERATION_ANNOTATION: str(job.metadata.generation)}
                marks = combined(self._marks(voyage), {"metadata": {"annotations": origin}})
                manifest = combined(carrier.packed(job, voyage.workload), marks)
                yield _as_user(create(resource, manifest, Priority.JOB))

    def _marks(self, voyage: Voyage) -> Json:
        stamp = {VOYAGE_ANNOTATION: voyage.stamp(self._link.name)}
        return {"metadata": {"labels": {ORIGIN_LABEL: self._link.origin}, "annotations": stamp}}


def running(theirs: Workload) -> bool:
    """Whether a worker's Workload would have a job run."""
    return bool(theirs.quota and theirs.holds("Admitted") and not (theirs.holds("Evicted") or theirs.deleting))


def _as_user(write: Write) -> Write:
    """The worker's hooks must see it, even if its operator has the same user's name."""
    return replace(write, as_user=True)


def _changes(carrier: Carrier, job: Document, copy: Document) -> Json:
    changes: Json = {}
    rank, generation = job.metadata.labels.get(PRIORITY_CLASS_LABEL), str(job.metadata.generation)
    if copy.deleting:
        return changes
    if rank and rank != copy.metadata.labels.get(PRIORITY_CLASS_LABEL):
        changes = {"metadata": {"labels": {PRIORITY_CLASS_LABEL: rank}}}
    # By the generation, since the worker's hooks may have made the two differ for good.
    if carrier.passage.followed and generation != copy.metadata.annotations.get(GENERATION_ANNOTATION):
        changes = combined(changes, {"metadata": {"annotations": {GENERATION_ANNOTATION: generation}}})
        for path in carrier.passage.followed:
            theirs, ours = (paths.setting(path, paths.read(each.whole, path)) for each in (copy, job))
            changes = combined(changes, merge_patch(theirs, ours))
    return changes
