"""Kinds that other operators run, and a team that plays those operators."""

import re
from pathlib import Path

from tests.kinds.lab import Submitting
from tests.support.api import Refused, collection
from tests.support.team import K, holds
from tests.support.waiting import eventually

DOCS = (Path(__file__).parents[2] / "docs" / "kinds.md").read_text()
ANYTHING = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}


def documented(language, containing):
    return next(each for each in re.findall(rf"```{language}\n(.*?)```", DOCS, re.DOTALL) if containing in each)


def distribution(folder, name, source, entry_points):
    """What pip leaves of one, in a folder that is to be on the path."""
    (folder / f"{name}.py").write_text(source)
    (info := folder / f"{name}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    lines = (f"{key} = {value}\n" for key, value in entry_points.items())
    (info / "entry_points.txt").write_text("".join(["[roadstead.kinds]\n", *lines]))


def definition(api_version, kind):
    group, _, version = api_version.partition("/")
    plural = collection({"apiVersion": api_version, "kind": kind}, None).rpartition("/")[2]
    served = {"name": version, "served": True, "storage": True, "schema": ANYTHING, "subresources": {"status": {}}}
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [served]}
    metadata = {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}}
    return {"kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec}


def serves(api, api_version, kind):
    try:
        return bool(api.call("GET", collection({"apiVersion": api_version, "kind": kind}, None)))
    except Refused:
        return False


def install(api, *definitions):
    for spec in [api.create(each)["spec"] for each in definitions]:
        for version in (each["name"] for each in spec["versions"] if each["served"]):
            eventually(lambda: serves(api, f"{spec['group']}/{version}", spec["names"]["kind"]))  # noqa: B023


def sizes(workload):
    return [(each["name"], each["count"]) for each in workload["spec"]["podSets"]]


class Bystander(Submitting):
    """On a bare API server."""

    def __init__(self, api):
        super().__init__(api)
        self.create("ServiceAccount", "default")

    def foreign(self, api_version, kind, spec, *, name="work", queue="main", annotations=None):
        labels = {f"{K}queue-name": queue} if queue else {}
        return self.create(kind, name, apiVersion=api_version, labels=labels, annotations=annotations, spec=spec)

    def pod_from(self, template, name="pod", **metadata):
        metadata = template["metadata"] | metadata | {"name": name, "namespace": self.namespace}
        return self.api.create({"kind": "Pod", "metadata": metadata, "spec": template["spec"]})

    def tell(self, job, **status):
        return self.api.edit_status(job, lambda stored: stored.update(status))

    def evict(self, job):
        return self.api.patch(self.admitted(self.workload_of(job)), {"spec": {"active": False}})

    def settled(self):
        """Wait until the operator has had its turn at all that has happened so far."""
        marker = self.job(f"marker-{len(self.names('Job'))}", 0)
        self.started(marker)

    def keeps_quota(self, workload):
        self.settled()
        latest = self.api.get(workload)
        return holds(latest, "QuotaReserved") and not holds(latest, "Finished")

    def released(self, workload):
        return self.until(workload, lambda latest: not holds(latest, "QuotaReserved"), timeout=15)
