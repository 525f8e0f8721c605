"""Real Ray on the embedded node."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from tests.kinds.lab import Submitting
from tests.support.environments import environment
from tests.support.laptop import Researchers, laptop

EXAMPLES = Path(__file__).parents[2] / "examples"
PATIENCE = 240


class RayUsers(Researchers, Submitting):
    def until(self, target, check, timeout=PATIENCE):
        return super().until(target, check, max(timeout, PATIENCE))


@contextmanager
def ray_laptop(programs, requirements, **files):
    with laptop(programs, environment(*requirements)) as started:
        shutil.copytree(EXAMPLES, started.project / "examples")
        for name, text in files.items():
            (started.project / f"{name}.py").write_text(text)
        started.up("--fleet=none")
        yield started


def group(cpus=1, *, env=None, image="ray", **fields):
    """It is charged one CPU, and tells Ray that it has `cpus`."""
    variables = [{"name": name, "value": value} for name, value in (env or {}).items()]
    probe = {"httpGet": {"path": "/api/healthz", "port": 52365}, "periodSeconds": 1, "timeoutSeconds": 5}
    container = {"name": "ray", "image": image, "env": variables, "resources": {"requests": {"cpu": 1}}}
    pod = {
        "terminationGracePeriodSeconds": 2,
        "containers": [container | {"readinessProbe": probe | {"failureThreshold": 30}}],
    }
    return {
        "rayStartParams": {"num-cpus": str(cpus), "object-store-memory": "100000000"},
        "template": {"spec": pod},
        **fields,
    }


def real_cluster(*groups, head=None, **fields):
    return {"rayVersion": "2.61.0", "headGroupSpec": head or group(), "workerGroupSpecs": list(groups), **fields}
