"""LeaderWorkerSets for tests."""

from tests.kinds.lab import name_of
from tests.support.team import template

L = "leaderworkerset.sigs.k8s.io/"


def server(cpu=1, *, image="work", **fields):
    made = template(cpu, **fields)
    del made["spec"]["restartPolicy"]
    made["spec"]["containers"][0]["image"] = image
    return made


def lws_spec(replicas=2, size=2, *, worker=None, leader=None, group=None, rolling=None, **spec):
    parts = {"size": size, "workerTemplate": worker or server()} | ({"leaderTemplate": leader} if leader else {})
    strategy = {"rolloutStrategy": {"rollingUpdateConfiguration": rolling}} if rolling else {}
    return {"replicas": replicas, "leaderWorkerTemplate": parts | (group or {}), **strategy, **spec}


def revised(**group):
    return {"spec": {"leaderWorkerTemplate": group}}


def by_name(pods):
    return {name_of(each): each for each in pods}


def uids(pods):
    return {name_of(each): each["metadata"]["uid"] for each in pods}


def gated(pod):
    return bool(pod["spec"].get("schedulingGates"))


def image_of(pod):
    return pod["spec"]["containers"][0]["image"]
