"""A cluster that MCAD has left behind."""

from concurrent.futures import ThreadPoolExecutor

from tests.migration.old import CODEFLARE, MCAD_LABEL, definition, job, wrapper
from tests.support.api import Api, Refused
from tests.support.team import Team
from tests.support.waiting import eventually

RECORD = {"kind": "ConfigMap", "metadata": {"name": "roadstead-migration", "namespace": "kube-system"}}


class Site(Team):
    def __init__(self, plane):
        super().__init__(Api(plane.kubeconfig))

    def install(self, *groups):
        for group in groups:
            self.api.create(definition(group))
        eventually(lambda: all(self.old(group) is not None for group in groups))

    def old(self, group=CODEFLARE):
        """By name. None while they are not served."""
        return self._listed(f"{group}/v1beta1")

    def new(self):
        return self._listed(f"{CODEFLARE}/v1beta2")

    def store(self, *wrappers):
        """Each with its status. At once, since the API server delays each creation for a CRD that is new."""

        def one(manifest):
            made = self.api.create(manifest | {"metadata": manifest["metadata"] | {"namespace": self.namespace}})
            return self.api.patch(made, {"status": manifest["status"]}, "status") if "status" in manifest else made

        with ThreadPoolExecutor(len(wrappers)) as threads:
            return {each["metadata"]["name"]: each for each in threads.map(one, wrappers)}

    def child(self, parent, *, owned=True):
        name = parent["metadata"]["name"]
        owner = {key: parent[key] for key in ("apiVersion", "kind")} | {"name": name, "uid": parent["metadata"]["uid"]}
        owners = [owner | {"controller": True}] * owned
        return self.api.create(job(name, namespace=self.namespace, labels={MCAD_LABEL: name}, ownerReferences=owners))

    def _listed(self, version):
        try:
            found = self.api.call("GET", f"/apis/{version}/namespaces/{self.namespace}/appwrappers")["items"]
        except Refused as refusal:
            assert refusal.status in (404, 429), refusal
            return None
        return {each["metadata"]["name"]: each for each in found}


def in_state(state, name, *templates, status=None, **options):
    return wrapper(name, *templates, **options) | {"status": {"state": state, **(status or {})}}
