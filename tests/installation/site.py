"""An embedded cluster without an operator, into which the tests install one."""

import json
import re

from roadstead.api.kueue.configuration import API_VERSION, KIND
from tests.cli.commands import Roadstead
from tests.kinds.foreign import Bystander
from tests.kinds.lab import Lab, name_of
from tests.support.api import Refused
from tests.support.waiting import eventually

HOME = "kueue-system"
OURS = "app.kubernetes.io/name=roadstead"
HOOKS = "admissionregistration.k8s.io/v1"
NOWHERE = {"pool": "nowhere"}
"""The node labels of a flavor whose pods never run."""


def refused(action, *arguments, **options):
    """The refusal, or nothing if the action has succeeded."""
    try:
        action(*arguments, **options)
    except Refused as refusal:
        return str(refusal)
    return ""


class Tenant(Lab):
    foreign = Bystander.foreign


class Site:
    def __init__(self, laptop, folder):
        self.api, self.kubectl, self.kubeconfig = laptop.api, laptop.kubectl, laptop.kubeconfig
        self._folder, self._commands = folder, Roadstead(folder)
        self._cluster = f"--kubeconfig={laptop.kubeconfig}"

    def __call__(self, *arguments):
        return self._commands(*arguments, self._cluster)

    def refusal(self, *arguments):
        return self._commands.refusal(*arguments, self._cluster)

    def manifests(self, *options):
        return self._commands("manifests", *options)

    def config(self, **settings):
        (file := self._folder / "config.yaml").write_text(
            json.dumps({"apiVersion": API_VERSION, "kind": KIND} | settings)
        )
        return f"--config={file}"

    def problems(self):
        """What the doctor finds, by check."""
        result = self._commands.run("doctor", "-o", "json", self._cluster)
        checks = json.loads(result.stdout)["checks"]
        found = {c["name"]: " ".join(f"{p['problem']} {p['remedy']}" for p in c["problems"]) for c in checks}
        assert result.returncode == any(found.values())
        return {name: text for name, text in found.items() if text}

    def team(self, cpu=4):
        team = Tenant(self.api)
        team.flavor(nodeLabels=NOWHERE)
        team.queue(quotas={"plain": {"cpu": cpu, "memory": "100Gi"}})
        return team

    def deployment(self, namespace=HOME):
        return self.api.get({"kind": "Deployment", "metadata": {"name": "roadstead", "namespace": namespace}})

    def hooks(self, sort="Validating", name="roadstead"):
        return self.api.get({"apiVersion": HOOKS, "kind": f"{sort}WebhookConfiguration", "metadata": {"name": name}})

    def replicas(self, namespace=HOME):
        return self.api.list("Pod", namespace, labelSelector=OURS)

    def leader(self):
        (lease,) = self.api.list("Lease", HOME)
        return (lease["spec"].get("holderIdentity") or "").partition("_")[0]

    def log(self, pod):
        return self.api.raw(
            "GET", f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{name_of(pod)}/log"
        ).decode()

    def check_logs(self, namespace=HOME):
        for pod in self.replicas(namespace):
            assert not re.search(r"Traceback|is forbidden: User|attempting to grant", log := self.log(pod)), log

    def stop(self, namespace=HOME):
        """As if its node had gone."""
        self.api.patch(self.deployment(namespace), {"spec": {"replicas": 0}})
        eventually(lambda: not self.deployment(namespace)["status"].get("replicas"))
        for pod in self.replicas(namespace):
            refused(self.api.delete, pod, gracePeriodSeconds=1)
        eventually(lambda: not self.replicas(namespace))
