"""A SparkApplication as a queued kind: the pod sets driver and executor."""

from collections.abc import Iterable, Sequence

from roadstead.api.checks import Errors, entry, newly_wrong, shown
from roadstead.api.embedded import raw
from roadstead.api.kueue.workload import PodSet
from roadstead.api.meta import FieldError
from roadstead.api.model import Json, merge_patch, patched
from roadstead.api.spark import SPARK_APPLICATIONS, SparkApplication
from roadstead.kinds.spark.pods import container_name, pod_template
from roadstead.queueing.jobs.kind import JobKind, JobState, Outcome, PodSetEdit

_DYNAMIC = "spark.dynamicAllocation.enabled"


class QueuedSparkApplication(JobKind[SparkApplication]):
    name = "sparkoperator.k8s.io/sparkapplication"
    resource = SPARK_APPLICATIONS

    def pod_sets(self, job: SparkApplication) -> tuple[PodSet, ...]:
        counts = {"driver": 1, "executor": max(job.spec.executor.instances, 0)}
        return tuple(PodSet(name=name, count=n, template=raw(pod_template(job, name))) for name, n in counts.items())

    def template_path(self, job: SparkApplication, pod_set: str) -> str:
        return f"spec.{pod_set}.template"

    def state(self, job: SparkApplication) -> JobState:
        """SUBMISSION_FAILED is no end: the operator tries again, or else goes on to FAILED."""
        status, stage = job.status, job.status.application_state.state
        ended = Outcome(stage == "COMPLETED", status.application_state.error_message, status.termination_time)
        up = sum(each in ("RUNNING", "COMPLETED") for each in status.executor_state.values())
        return JobState(
            suspended=job.spec.suspend,
            active=stage in ("SUBMITTED", "RUNNING"),
            terminating=stage == "SUSPENDING",
            pods_ready=stage == "RUNNING" and up >= job.spec.executor.instances,
            outcome=ended if stage in ("COMPLETED", "FAILED") else None,
        )

    def edit(self, job: SparkApplication, edits: Sequence[PodSetEdit]) -> Json:
        """The application's own node selector moves into the roles, since it cannot stand beside theirs."""
        asked, spec = {each.name: each.template for each in edits}, {}
        for name, role in job.roles.items():
            changes = asked.get(name, {})
            placed = changes.get("spec", {})
            selector = patched(pod_template(job, name), changes)["spec"].get("nodeSelector", {})
            fields: Json = {"nodeSelector": merge_patch(role.node_selector, selector) if selector else None}
            fields |= changes.get("metadata", {})
            if "tolerations" in placed:
                fields["tolerations"] = placed["tolerations"]
            if "schedulingGates" in placed:
                needed = {} if role.template.get("spec") else {"containers": [{"name": container_name(name)}]}
                fields["template"] = {"spec": needed | {"schedulingGates": placed["schedulingGates"]}}
            spec[name] = fields
        return {"spec": spec | {"nodeSelector": None}}

    def validate(self, job: SparkApplication, old: SparkApplication | None) -> Iterable[FieldError]:
        return newly_wrong(_check, job, old)


def _check(app: SparkApplication) -> Errors:
    if app.spec.mode not in ("", "cluster"):
        yield FieldError("spec.mode", f"must be cluster in a queue, not {shown(app.spec.mode)}")
    unbounded = "must be false in a queue, which admits a fixed number of executors"
    if app.spec.dynamic_allocation.enabled:
        yield FieldError("spec.dynamicAllocation.enabled", unbounded)
    if app.spec.spark_conf.get(_DYNAMIC, "").lower() == "true":
        yield FieldError(entry("spec.sparkConf", _DYNAMIC), unbounded)
