"""The manifests of a JobSet's children."""

import hashlib
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from roadstead.api.embedded import plain, within
from roadstead.api.jobset import names
from roadstead.api.jobset.defaults import job_template
from roadstead.api.jobset.model import JobSet, ReplicatedJob
from roadstead.api.model import Json
from roadstead.kinds.jobset.census import job_attempt
from roadstead.kinds.templates import containers, headless_service, mark, marks_of, only, upsert

PriorityOf = Callable[[str], int | None]
"""The value of a PriorityClass, or of the default one for an empty name. None if there is no such class."""


class Claim(NamedTuple):
    volume: str
    name: str
    retained: bool
    manifest: Json


def job(jobset: JobSet, replicated: ReplicatedJob, index: int, priority_of: PriorityOf) -> Json:
    template = job_template(replicated)
    manifest = {"metadata": marks_of(template), "spec": template["spec"]}
    manifest["spec"]["suspend"] = bool(jobset.spec.suspend)
    manifest["spec"].pop("ttlSecondsAfterFinished", None)  # A Job that went unseen would be run again.
    pod, marks = manifest["spec"]["template"], _marks(jobset, replicated, index)
    exclusive = _exclusive(jobset, replicated)
    for target in (manifest, pod):
        mark(target, labels=marks, annotations=marks | exclusive)
    if (priority := priority_of(pod["spec"].get("priorityClassName", ""))) is not None and priority >= 0:
        mark(pod, labels={names.PRIORITY_LABEL: str(priority)})
    if names.BY_SELECTOR_ANNOTATION in exclusive:
        name = names.job_name(jobset.metadata.name, replicated.name, index)
        within(pod, "spec", "nodeSelector")[names.RESERVED_NODE_LABEL] = f"{jobset.metadata.namespace}_{name}"
        toleration = {"key": names.RESERVED_NODE_TAINT, "operator": "Exists", "effect": "NoSchedule"}
        upsert(pod["spec"], "tolerations", [toleration], "key")
    if jobset.has_host_names:
        pod["spec"]["subdomain"] = jobset.subdomain
    mounted = {mount["name"] for each in containers(pod) for mount in each.get("volumeMounts", ())}
    used = (each for each in claims(jobset) if each.volume in mounted)
    upsert(pod["spec"], "volumes", ({"name": c.volume, "persistentVolumeClaim": {"claimName": c.name}} for c in used))
    return manifest


def _marks(jobset: JobSet, replicated: ReplicatedJob, index: int) -> dict[str, str]:
    meta, everyone, policy = jobset.metadata, jobset.spec.replicated_jobs, jobset.spec.failure_policy
    earlier = list(takewhile(lambda each: each.name != replicated.name, everyone))
    key = f"{meta.namespace}/{names.job_name(meta.name, replicated.name, index)}"
    marks: dict[str, str | int] = {
        names.NAME: meta.name,
        names.UID: meta.uid,
        names.REPLICATED_JOB: replicated.name,
        names.INDEX: index,
        names.REPLICAS: replicated.replicas,
        names.GLOBAL_INDEX: index + sum(each.replicas for each in earlier),
        names.GLOBAL_REPLICAS: sum(each.replicas for each in everyone),
        names.GROUP: replicated.group_name,
        names.GROUP_INDEX: index + sum(each.replicas for each in earlier if each.group_name == replicated.group_name),
        names.GROUP_REPLICAS: sum(each.replicas for each in everyone if each.group_name == replicated.group_name),
        names.JOB_KEY: hashlib.sha1(key.encode(), usedforsecurity=False).hexdigest(),
        names.ATTEMPT: jobset.status.restarts or 0,
    }
    if policy and policy.restarts_single_jobs:
        marks[names.JOB_ATTEMPT] = job_attempt(jobset.status, replicated.name, index)
    if jobset.spec.coordinator:
        marks[names.COORDINATOR] = jobset.coordinator_address
    return {key: str(value) for key, value in marks.items()}


def _exclusive(jobset: JobSet, replicated: ReplicatedJob) -> dict[str, str]:
    """The annotations that ask for exclusive placement. Those of the Job template win."""
    asked = jobset.metadata.annotations | replicated.view.metadata.annotations
    keys = (names.EXCLUSIVE_ANNOTATION, names.BY_SELECTOR_ANNOTATION) if names.EXCLUSIVE_ANNOTATION in asked else ()
    return only(asked, *keys)


def service(jobset: JobSet) -> Json:
    network, selector = jobset.spec.network, {names.NAME: jobset.metadata.name}
    early = network is None or network.publish_not_ready_addresses is not False
    return headless_service(selector, selector, publishNotReadyAddresses=early)


def claims(jobset: JobSet) -> Iterator[Claim]:
    for policy in jobset.spec.volume_claim_policies:
        for template in map(plain, policy.templates):
            manifest = {"metadata": marks_of(template), "spec": template.get("spec", {})}
            mark(manifest, labels={names.NAME: jobset.metadata.name})
            volume = template.get("metadata", {}).get("name", "")
            yield Claim(volume, names.claim_name(jobset.metadata.name, volume), policy.retained, manifest)
