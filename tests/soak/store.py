"""The cluster's whole history, read from etcd.

A watch through the API server would have a gap at each of its restarts. etcd has one order for all kinds, and every
revision changes some key, so a gap would show.
"""

import http.client
import json
import socket
import time
from base64 import b64decode, b64encode
from contextlib import closing, suppress
from typing import NamedTuple

API_SERVER_FLAGS = (
    "--storage-media-type=application/json",
    # Compaction reaches only those watches that the API server does not serve from a cache of its own.
    "--watch-cache-sizes=pods#0,jobs.batch#0",
)
_EVERY_KEY = b64encode(b"\0").decode()


class Change(NamedTuple):
    revision: int
    key: str
    stored: dict | None
    """None for a deletion."""
    seen: float


class Store:
    def __init__(self, plane):
        self._socket = plane.etcd_socket
        self.position = int(self._call("kv/range", {"key": _EVERY_KEY})["header"]["revision"])
        """The latest revision that `changes` is done with."""
        everything = {"key": _EVERY_KEY, "range_end": _EVERY_KEY, "start_revision": self.position + 1}
        self._watch = self._post("watch", {"create_request": everything})

    def changes(self, wanted):
        """Those to the keys that are `wanted`, from when this was made until it is closed."""
        with closing(self._watch), suppress(http.client.IncompleteRead):
            for line in self._watch.getresponse():
                result = json.loads(line)["result"]
                assert not result.get("canceled"), result
                for event in result.get("events", ()):
                    revision, key = int(event["kv"]["mod_revision"]), b64decode(event["kv"]["key"]).decode()
                    assert revision <= self.position + 1, f"the history has a gap after revision {self.position}"
                    if wanted(key):
                        stored = None if event.get("type") == "DELETE" else json.loads(b64decode(event["kv"]["value"]))
                        yield Change(revision, key, stored, time.monotonic())
                    self.position = revision

    def close(self):
        if self._watch.sock:
            self._watch.sock.shutdown(socket.SHUT_RDWR)

    def compact(self):
        """Drop all of the past that has been read."""
        self._call("kv/compaction", {"revision": self.position})

    def _call(self, path, body):
        with closing(self._post(path, body)) as connection:
            response = connection.getresponse()
            answer = json.load(response)
        assert response.status == 200, answer
        return answer

    def _post(self, path, body):
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(self._socket))
        connection.request("POST", f"/v3/{path}", json.dumps(body))
        return connection
