"""What is filled into a JobSet on admission."""

from roadstead.api.embedded import plain, raw, within
from roadstead.api.jobset.model import JobSetSpec, Network, ReplicatedJob, StartupPolicy, SuccessPolicy
from roadstead.api.model import Json


def defaulted(spec: JobSetSpec) -> JobSetSpec:
    network, failure = spec.network or Network(), spec.failure_policy
    if failure:
        rules = (rule.replace(name=rule.name or f"failurePolicyRule{n}") for n, rule in enumerate(failure.rules))
        failure = failure.replace(rules=tuple(rules))
    return spec.replace(
        replicated_jobs=tuple(map(_defaulted_job, spec.replicated_jobs)),
        network=network.replace(
            enable_dns_hostnames=network.enable_dns_hostnames is not False,
            publish_not_ready_addresses=network.publish_not_ready_addresses is not False,
        ),
        success_policy=spec.success_policy or SuccessPolicy(operator="All"),
        startup_policy=spec.startup_policy or StartupPolicy(startup_policy_order="AnyOrder"),
        failure_policy=failure,
    )


def job_template(job: ReplicatedJob) -> Json:
    """With its defaults, as dicts and lists of the caller's own."""
    template = plain(job.template)
    within(template, "spec").setdefault("completionMode", "Indexed")
    pod = within(template, "spec", "template", "spec")
    pod["restartPolicy"] = pod.get("restartPolicy") or "OnFailure"
    return template


def _defaulted_job(job: ReplicatedJob) -> ReplicatedJob:
    template = job_template(job)
    return job if template == plain(job.template) else job.replace(template=raw(template))
