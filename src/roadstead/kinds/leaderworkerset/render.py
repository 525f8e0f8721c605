"""The StatefulSets and Services of a set. What differs from pod to pod is added as each is created."""

import hashlib

from roadstead.api.embedded import plain, within
from roadstead.api.leaderworkerset import names
from roadstead.api.leaderworkerset.model import LeaderWorkerSet
from roadstead.api.leaderworkerset.validation import claim_of
from roadstead.api.model import Json
from roadstead.kinds.leaderworkerset.groups import Group
from roadstead.kinds.leaderworkerset.revisions import Design, revision_of
from roadstead.kinds.leaderworkerset.rollout import Step
from roadstead.kinds.leaderworkerset.tpus import tpu_containers
from roadstead.kinds.templates import headless_service, inherited, mark


def key_of(*parts: str | int) -> str:
    return hashlib.sha1("/".join(map(str, parts)).encode(), usedforsecurity=False).hexdigest()


def leader_selector(lws: LeaderWorkerSet) -> dict[str, str]:
    return {names.NAME: lws.metadata.name, names.WORKER_INDEX: "0"}


def leader_set(lws: LeaderWorkerSet, design: Design, revision: str, step: Step) -> Json:
    template = plain(design.leader_worker_template.for_leader)
    mark(template, annotations=_exclusive(lws.metadata.annotations))
    if design.own_subdomains:
        mark(template, annotations={names.SUBDOMAIN_POLICY: design.network_config.subdomain_policy})
    made = _stateful_set(lws, design, revision, leader_selector(lws), template)
    made["metadata"]["labels"].pop(names.WORKER_INDEX)
    mark(made, annotations={names.REPLICAS: str(lws.spec.replicas)})
    made["spec"] |= {"serviceName": lws.metadata.name} | pace(step)
    return made


def pace(step: Step) -> Json:
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"partition": step.partition}}
    return {"replicas": step.groups, "updateStrategy": strategy}


def worker_set(lws: LeaderWorkerSet, design: Design, group: Group, domain: dict[str, str]) -> Json:
    """`domain` is the node label that the workers must share with their leader, if any."""
    parts, leader = design.leader_worker_template, group.leader.metadata
    template = plain(parts.worker_template)
    mark(template, annotations=_exclusive(leader.annotations) | {names.LEADER_NAME: leader.name})
    if tpu_containers(plain(parts.for_leader)):
        mark(template, annotations={names.LEADER_HAS_TPUS: "true"})
    if domain:
        within(template, "spec", "nodeSelector").update(domain)
    selector = _group_selector(lws, group) | {names.GROUP_KEY: key_of(leader.namespace, leader.name)}
    made = _stateful_set(lws, design, revision_of(group.leader), selector, template)
    subdomain = leader.name if design.own_subdomains else lws.metadata.name
    made["spec"] |= {"serviceName": subdomain, "replicas": parts.size - 1, "ordinals": {"start": 1}}
    return made


def service(lws: LeaderWorkerSet, group: Group | None = None) -> Json:
    selector = _group_selector(lws, group) if group else {names.NAME: lws.metadata.name}
    return headless_service({names.NAME: lws.metadata.name}, selector)


def _stateful_set(lws: LeaderWorkerSet, design: Design, revision: str, selector: dict[str, str], pod: Json) -> Json:
    parts, labels = design.leader_worker_template, selector | {names.REVISION: revision}
    mark(pod, labels=labels, annotations={names.SIZE: str(parts.size)})
    if policy := parts.sub_group_policy:
        size, sort = str(policy.sub_group_size), policy.sub_group_policy_type
        mark(pod, annotations={names.SUBGROUP_SIZE: size, names.SUBGROUP_POLICY: sort})
    spec = {
        "selector": {"matchLabels": selector},
        "podManagementPolicy": "Parallel",
        "template": pod,
        "volumeClaimTemplates": list(map(claim_of, parts.volume_claim_templates)),
        "persistentVolumeClaimRetentionPolicy": dict.fromkeys(("whenDeleted", "whenScaled"), "Retain")
        | plain(parts.persistent_volume_claim_retention_policy),
    }
    annotations = inherited(lws.metadata.annotations)
    return {"metadata": {"labels": lws.metadata.labels | labels, "annotations": annotations}, "spec": spec}


def _group_selector(lws: LeaderWorkerSet, group: Group) -> dict[str, str]:
    return {names.NAME: lws.metadata.name, names.GROUP_INDEX: str(group.index)}


def _exclusive(annotations: dict[str, str]) -> dict[str, str]:
    return {key: annotations[key] for key in (names.EXCLUSIVE, names.SUBGROUP_EXCLUSIVE) if annotations.get(key)}
