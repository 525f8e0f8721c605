"""Each of upstream's examples is accepted, or the compatibility page says why not."""

from pathlib import Path

import pytest

from tests.support.kubectl import Kubectl
from tests.support.shared import shared

COMPATIBILITY = Path(__file__).parents[2] / "docs/compatibility.md"


@pytest.mark.parametrize("project", ["jobset", "trainer", "pytorchjob", "lws", "appwrapper", "kuberay"])
def test_every_example_is_accepted_or_listed(cluster, lab, project):
    kubectl = Kubectl(cluster.programs, cluster.kubeconfig)
    examples, refused = sorted(shared(f"upstream/examples/{project}").iterdir()), {}
    for example in examples:
        text = "".join(line for line in example.read_text().splitlines(True) if not line.startswith("  namespace:"))
        # A TrainJob needs the runtime that comes before it in its file.
        really = "TrainingRuntime\nmetadata" in text
        result = kubectl.run(
            "create",
            f"--namespace={lab.namespace}",
            f"--dry-run={'none' if really else 'server'}",
            "--filename=-",
            input=text,
        )
        if result.returncode:
            refused[example.name] = result.stderr
    listed = [each.name for each in examples if f"`{each.name}` | Refused" in COMPATIBILITY.read_text()]
    assert list(refused) == listed, refused
