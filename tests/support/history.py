"""Every version of a namespace's objects, in the order in which they were stored."""

import json

from tests.support.api import Api, collection


class History:
    def __init__(self, kubeconfig, kind, namespace):
        self._api = Api(kubeconfig)
        self._path = collection({"kind": kind}, namespace)
        self._since = self._api.call("GET", self._path)["metadata"]["resourceVersion"]

    def until_now(self):
        """Pairs of a watch event's type and object, from when this was made."""
        stream = self._api.raw("GET", f"{self._path}?watch=1&timeoutSeconds=1&resourceVersion={self._since}")
        changes = [(each["type"], each["object"]) for each in map(json.loads, stream.splitlines())]
        assert changes and all(type != "ERROR" for type, _ in changes), changes[-1:]
        return changes
