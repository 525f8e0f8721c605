"""What is deleted of a RayJob that has ended, and when."""

from collections.abc import Iterator

from roadstead.api.ray.job import Policy, RayJob, Stage


def deletions(job: RayJob) -> Iterator[tuple[Policy, int]]:
    """Each policy that applies, with the seconds from its end after which it does."""
    spec, status, strategy = job.spec, job.status, job.spec.deletion_strategy
    if spec.cluster_selector:
        return
    if spec.suspend:  # Its queue wants the quota back.
        yield "DeleteCluster", 0
    if strategy is None:
        yield "DeleteCluster" if spec.shutdown_after_job_finishes else "DeleteNone", spec.ttl_seconds_after_finished
        return
    outcome = strategy.on_failure if status.job_deployment_status == Stage.FAILED else strategy.on_success
    if outcome and outcome.policy:
        yield outcome.policy, spec.ttl_seconds_after_finished
    for rule in strategy.deletion_rules:
        case = rule.condition
        if case.job_status == status.job_status or case.job_deployment_status == status.job_deployment_status:
            yield rule.policy, case.ttl_seconds
