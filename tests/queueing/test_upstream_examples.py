"""Each of Kueue's examples is accepted, or the compatibility page says why not."""

from pathlib import Path

import yaml

from tests.support.kubectl import Kubectl
from tests.support.shared import shared

COMPATIBILITY = Path(__file__).parents[2] / "docs/compatibility.md"


def test_every_example_of_served_kinds_is_accepted_or_listed(operated):
    kubectl = Kubectl(operated.programs, operated.kubeconfig)
    kubectl.run("create", "serviceaccount", "default")
    served = set(kubectl("api-versions").split())
    tried, refused = [], []
    for example in sorted(shared("upstream/examples/kueue").iterdir()):
        if {each["apiVersion"] for each in yaml.safe_load_all(example.read_text()) if each} <= served:
            tried.append(example.name)
            if kubectl.run("create", "--dry-run=server", "--filename", example).returncode:
                refused.append(example.name)
    assert len(tried) > len(refused)
    assert refused == [name for name in tried if f"`{name}` | Refused" in COMPATIBILITY.read_text()]
