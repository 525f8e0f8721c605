"""What a RayJob makes: its cluster, and whatever submits it."""

import json
import shlex

from roadstead.api.embedded import plain, within
from roadstead.api.model import Json, encode
from roadstead.api.ray import names
from roadstead.api.ray.cluster import RayCluster, RayClusterSpec
from roadstead.api.ray.job import RAY_JOBS, Mode, RayJob, RayJobSpec
from roadstead.api.ray.validation import ray_container
from roadstead.api.ray.validation_job import read_map
from roadstead.kinds.ray.cluster.auth import authenticate
from roadstead.kinds.ray.cluster.command import agent_port, dashboard_port
from roadstead.kinds.ray.cluster.pods import SUBMITTER_CONTAINER
from roadstead.kinds.ray.parts import origin_labels, spelt_out
from roadstead.kinds.templates import inherited, upsert, variables

_ASK_HEALTH = (
    "import sys, urllib.request as web; sys.exit(b'success' not in web.urlopen(sys.argv[1], timeout=10).read())"
)


def cluster(job: RayJob, spec: RayClusterSpec) -> Json:
    labels = job.metadata.labels | origin_labels(RAY_JOBS, job) | {names.SUBMISSION_MODE: job.spec.submission_mode}
    annotations, whole = inherited(job.metadata.annotations), spelt_out(spec)
    if job.spec.submission_mode == Mode.SIDECAR:
        head, sidecar = whole["headGroupSpec"]["template"]["spec"], submitter_container(spec)
        # It starts along with Ray, whose dashboard answers before the agent that takes jobs is up.
        port = agent_port(spec.head_group_spec)
        agent = [f"http://127.0.0.1:{port}/api/local_raylet_healthz"] if port else []
        _instruct(sidecar, job, f"127.0.0.1:{dashboard_port(spec.head_group_spec)}", *agent)
        head["containers"].append(sidecar)
        head["restartPolicy"] = "Never"
        annotations[names.NO_HEAD_RESTART] = "true"  # A new head would run the job again.
    return {"metadata": {"labels": labels, "annotations": annotations}, "spec": whole}


def submitter_container(spec: RayClusterSpec) -> Json:
    ray = ray_container(spec.head_group_spec)
    resources = {"requests": {"cpu": "500m", "memory": "200Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}
    return {"name": SUBMITTER_CONTAINER, "image": ray.get("image", ""), "resources": resources}


def sidecars(job: RayJobSpec, spec: RayClusterSpec) -> list[Json]:
    """The containers that it adds to the head."""
    return [submitter_container(spec)] if job.submission_mode == Mode.SIDECAR else []


def submitter_template(job: RayJobSpec, spec: RayClusterSpec) -> Json:
    return plain(job.submitter_pod_template) or {
        "spec": {"containers": [submitter_container(spec)], "restartPolicy": "Never"}
    }


def submitter(job: RayJob, target: RayCluster) -> Json:
    template = submitter_template(job.spec, target.spec)
    pod = within(template, "spec")
    pod.setdefault("restartPolicy", "Never")
    _instruct(pod["containers"][0], job, job.status.dashboard_url)
    authenticate(target, pod, pod["containers"][0])
    limit = job.spec.submitter_config.backoff_limit if job.spec.submitter_config else None
    labels = origin_labels(RAY_JOBS, job) | names.MADE_BY_KUBERAY
    return {
        "metadata": {"labels": labels},
        "spec": {"backoffLimit": 2 if limit is None else limit, "template": template},
    }


def submission(job: RayJob) -> bytes:
    """For Ray's HTTP API."""
    return encode({"entrypoint": job.spec.entrypoint} | _options(job))


def _options(job: RayJob) -> Json:
    spec = job.spec
    options = {
        "runtime_env": read_map(spec.runtime_env_yaml),
        "metadata": spec.metadata,
        "submission_id": job.status.job_id,
        "entrypoint_num_cpus": spec.entrypoint_num_cpus,
        "entrypoint_num_gpus": spec.entrypoint_num_gpus,
        "entrypoint_resources": read_map(spec.entrypoint_resources),
    }
    return {name: value for name, value in options.items() if value}


def _instruct(container: Json, job: RayJob, address: str, *health_checks: str) -> None:
    env = {"PYTHONUNBUFFERED": "1", "RAY_DASHBOARD_ADDRESS": address, "RAY_JOB_SUBMISSION_ID": job.status.job_id}
    upsert(container, "env", variables({name: _literal(value) for name, value in env.items()}))
    if not container.get("command"):
        container |= {
            "command": ["/bin/bash", "-ce", "--"],
            "args": [_script(job, f"http://{address}", *health_checks)],
        }


def _script(job: RayJob, url: str, *health_checks: str) -> str:
    """The entrypoint is shell text, as upstream. All else is quoted."""
    flags = {"address": url}
    for name, value in _options(job).items():
        flag = name.replace("_", "-") + ("-json" if name in ("runtime_env", "metadata") else "")
        flags[flag] = json.dumps(value) if isinstance(value, dict) else str(value)
    options = " ".join(f"--{name} {_word(value)}" for name, value in flags.items())
    entrypoint, known = job.spec.entrypoint.strip(), f"--address {_word(url)} -- {_word(job.status.job_id)}"
    checks = f"{url}/api/gcs_healthz", *health_checks
    healthy = " && ".join(f'python -c "{_ASK_HEALTH}" {_word(check)} 2>/dev/null' for check in checks)
    wait = f"until {healthy}; do echo Waiting for Ray; sleep 2; done"
    if job.spec.submission_mode == Mode.SIDECAR:
        return f"{wait}\nray job submit {options} -- {entrypoint}\n"
    submit = f"ray job submit --no-wait {options} -- {entrypoint}"
    return f"{wait}\nif ! ray job status {known} >/dev/null 2>&1; then\n{submit}\nfi\nray job logs --follow {known}\n"


def _word(text: str) -> str:
    return _literal(shlex.quote(text))


def _literal(text: str) -> str:
    """The kubelet would expand `$(NAME)`."""
    return text.replace("$", "$$")
