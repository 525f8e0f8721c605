"""Clears a deleted cluster's state out of Redis. It never keeps the cluster, or its namespace, for long."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from roadstead.api.batch import JOBS
from roadstead.api.core import NAMESPACES
from roadstead.api.embedded import plain
from roadstead.api.kueue.names import GROUP as KUEUE
from roadstead.api.model import Json
from roadstead.api.pods import ReportedPod
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RAY_CLUSTERS, RayCluster
from roadstead.kinds.ray.cluster.crew import Crew
from roadstead.kinds.ray.cluster.pods import node_labels, redis_variables, within_means
from roadstead.kinds.ray.codeflare import tls
from roadstead.kinds.served import Yard
from roadstead.kinds.templates import only, upsert, variables
from roadstead.kube.effects import Effect, Wake, set_finalizer
from roadstead.kube.owner import Children, OwnerController, Visit
from roadstead.queueing.jobs.spelling import read_positive

TIMEOUT_SECONDS = 300

_PROGRAM = """\
import os, sys, urllib.parse
from ray._private.gcs_utils import cleanup_redis_storage as clear
first = os.environ["RAY_REDIS_ADDRESS"].split(",")[0]
url = urllib.parse.urlsplit(first if "://" in first else "redis://" + first)
user = os.environ.get("REDIS_USERNAME") or url.username
login = dict(password=os.environ.get("REDIS_PASSWORD") or url.password or "", **({"username": user} if user else {}))
where = dict(host=url.hostname, port=url.port or 6379, use_ssl=url.scheme == "rediss")
sys.exit(not clear(storage_namespace=os.environ["RAY_external_storage_namespace"], **where, **login))
"""


class RedisCleanup:
    def __init__(self, yard: Yard, controller: OwnerController[RayCluster], pods: Children[ReportedPod]) -> None:
        self._pods = pods
        self._jobs = controller.owns(JOBS, "FailedToCreateRedisCleanupJob", shared=True)
        self._namespaces = yard.cache.informer(NAMESPACES)
        self._namespaces.on_change(lambda _, __, new: controller.add_all() if new and new.deleting else None)

    def steps(self, visit: Visit[RayCluster], crew: Crew, *, valid: bool) -> Iterator[Effect]:
        cluster, meta = visit.owner, visit.owner.metadata
        if names.REDIS_FINALIZER not in meta.finalizers or meta.deletion_timestamp is None:
            return
        name, namespace = f"{meta.name[:49]}-redis-cleanup", self._namespaces.get(meta.namespace)
        seconds = read_positive(meta.annotations.get(names.CLEANUP_TIMEOUT, "")) or TIMEOUT_SECONDS
        deadline, job = meta.deletion_timestamp + timedelta(seconds=seconds), self._jobs.own(cluster, name)
        hopeless = not valid or (namespace and namespace.deleting) or "orphan" in meta.finalizers
        if hopeless or visit.now >= deadline or (job and job.end):
            if not (job and job.end and job.end.type == "Complete"):
                yield visit.event("RedisNotCleaned", "Its keys may be left in Redis; delete them by hand", warning=True)
            yield from set_finalizer(RAY_CLUSTERS, cluster, names.REDIS_FINALIZER, False)
            return
        yield Wake(deadline)
        yield from visit.remove(self._pods, crew.pods)
        # The head would write its keys again. In a foreground deletion the garbage collector would take the Job.
        if not (crew.heads or "foregroundDeletion" in meta.finalizers):
            yield from visit.ensure(self._jobs, name, partial(_job, cluster, seconds), posthumous=True)


def _job(cluster: RayCluster, seconds: int) -> Json:
    """Like the head, but without what the cluster's other children provide, since those may be gone."""
    pod = plain(cluster.spec.head_group_spec.template)["spec"]
    tls.strip(pod)
    ray = pod["containers"][0]
    container = only(ray, "name", "image", "imagePullPolicy", "env", "envFrom", "volumeMounts", "securityContext")
    container |= {"command": ["python", "-c", _PROGRAM], "resources": within_means(ray)}
    patience = variables({"RAY_redis_db_connect_retries": 120, "RAY_redis_db_connect_wait_milliseconds": 500})
    upsert(container, "env", [*redis_variables(cluster), *patience], keep=True)
    mounted = {each["name"] for each in container.get("volumeMounts", ())}
    spec = only(pod, "imagePullSecrets", "nodeSelector", "tolerations", "securityContext")
    spec |= {"containers": [container], "volumes": [each for each in pod.get("volumes", ()) if each["name"] in mounted]}
    own = plain(cluster.spec.head_group_spec.template).get("metadata", {}).get("labels", {})
    labels = {key: value for key, value in own.items() if not key.startswith((KUEUE, "roadstead.dev"))}
    metadata = {"labels": labels | node_labels(cluster, "redis-cleanup") | {names.IDENTIFIER: cluster.metadata.name}}
    template = {"metadata": metadata, "spec": spec | {"restartPolicy": "Never"}}
    return {"metadata": metadata, "spec": {"backoffLimit": 0, "activeDeadlineSeconds": seconds, "template": template}}
