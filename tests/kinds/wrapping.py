"""AppWrappers for tests."""

from tests.support.api import API_VERSIONS
from tests.support.team import template

W = "workload.codeflare.dev/"
QUICK = {"failureGracePeriodDuration": "0s", "retryPausePeriodDuration": "0s"}


def component(kind, name, spec, *, metadata=None, **fields):
    manifest = {"apiVersion": API_VERSIONS.get(kind), "kind": kind, "metadata": {"name": name} | (metadata or {})}
    return {"template": manifest | {"spec": spec}, **fields}


def pod(name="work", cpu=1, **options):
    return component("Pod", name, template(cpu, **options)["spec"])


def job(name="work", pod=None, **spec):
    return component("Job", name, {"template": pod or template(), "backoffLimit": 0} | spec)


def wrap(team, *components, name="wrapper", queue=None, priority=None, spec=None, **tolerance):
    annotations = {f"workload.codeflare.dev.appwrapper/{key}": str(value) for key, value in tolerance.items()}
    spec = {"components": list(components)} | (spec or {})
    return team.submit("AppWrapper", name, spec, queue=queue, priority=priority, annotations=annotations)


def in_phase(team, wrapper, phase, retries=None, timeout=30):
    def check(latest):
        status = latest.get("status", {})
        return status.get("phase") == phase and retries in (None, status.get("resettingCount", 0))

    return team.until(wrapper, check, timeout)
