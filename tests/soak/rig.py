"""A cluster with simulated nodes, and two replicas of the operator that reach it through a proxy."""

import asyncio
import http.client
import resource
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import yaml

from roadstead.local.fleet import parse_fleet
from roadstead.local.simulator import simulate_fleet
from tests.soak.judge import HOME, Judge
from tests.soak.store import API_SERVER_FLAGS, Store
from tests.support.api import Api, Refused
from tests.support.callers import free_port
from tests.support.cluster import run_to_completion, running_control_plane
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.service import Service
from tests.support.waiting import eventually

REPLICAS = 2
PATIENCE = 120
"""Seconds. Kubernetes' own controllers can take most of a minute to notice that the API server is back."""
CRASH_LOOP = 20
"""So many replicas in a row never get ready only if none can."""
ACCOUNT = "roadstead"


class Failure(Exception):
    """Not an `AssertionError`, which a wait would take for a reason to try again."""


def insist(request, *arguments):
    """Repeat a request for as long as the API server or the webhooks are away. None if it was already carried out."""

    def attempt():
        try:
            return [request(*arguments)]
        except Refused as refusal:
            if refusal.status == {"create": 409, "delete": 404}.get(request.__name__):
                return [None]
            if refusal.status < 500 and refusal.status != 429:
                raise
            raise AssertionError(refusal) from refusal
        except (OSError, http.client.HTTPException) as error:
            raise AssertionError(error) from error

    return eventually(attempt, PATIENCE, interval=0.1)[0]


class Token:
    """The replicas' token file. Each token is bound to a Secret, and is good only while that exists."""

    def __init__(self, api, path):
        self.path, self._api = path, api
        self._secret = None

    def renew(self):
        self._secret = self._api.create({"kind": "Secret", "metadata": {"generateName": "token-", "namespace": HOME}})
        bound = {"apiVersion": "v1", "kind": "Secret", "name": self._secret["metadata"]["name"]}
        request = {"spec": {"boundObjectRef": bound, "expirationSeconds": 24 * 3600}}
        granted = self._api.call("POST", f"/api/v1/namespaces/{HOME}/serviceaccounts/{ACCOUNT}/token", request)
        (fresh := self.path.with_suffix(".new")).write_text(granted["status"]["token"])
        fresh.replace(self.path)

    def expire(self):
        self._api.delete(self._secret)


class Rig:
    """A context manager. Logs stay in `folder`."""

    def __init__(self, programs, folder, election):
        self.folder, self.judge, self.stopping = folder, Judge(), threading.Event()
        self.replicas = []
        """Every process that has been started, in order."""
        self.memory = defaultdict(list)
        """By replica: samples of the time and its resident MiB."""
        self._programs, self._errors, self._threads = programs, [], []
        self._settings = {"namespace": HOME, "leaderElection": election}

    def __enter__(self):
        with ExitStack() as stack:
            enter = stack.enter_context
            self.plane = enter(running_control_plane(self._programs, folder=self.folder, flags=API_SERVER_FLAGS))
            self.api, self.store = Api(self.plane.kubeconfig), Store(self.plane)
            self.proxy, self.service = enter(Proxy(self.plane, remember=5000)), enter(Service())
            self.token = Token(self.api, self.folder / "token")
            stack.callback(self._stop)
            self.background(self._read_history)
            self._install()
            self.background(self._keep_replicas)
            run_to_completion(self.plane.start_controllers())
            self._start_fleet()
            self.settled()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def background(self, work):
        """If it fails, so does the next wait."""

        def run():
            try:
                work()
            except Exception as error:
                self._errors.append(error)

        self._threads.append(thread := threading.Thread(target=run, daemon=True))
        thread.start()

    def check(self):
        if self.judge.breaches:
            raise Failure(self.judge.breaches[0])
        if self._errors:
            raise Failure(f"A part of the rig has failed: {self._errors[0]}") from self._errors[0]

    def until(self, what, condition, timeout=PATIENCE):
        try:
            return eventually(lambda: self.check() or condition(), timeout)
        except AssertionError as error:
            raise Failure(f"Waiting for {what}: {error}") from None

    def alive(self):
        return [each for each in self.replicas if each.process.poll() is None]

    def settled(self):
        """The leader and the standby, once both are ready."""

        def both():
            ready = [each for each in self.alive() if each.ready and self.service.serves(each)]
            leaders = [each for each in ready if self.judge.leader and each.entries(f"Leading as {self.judge.leader}")]
            return len(ready) == REPLICAS and leaders and (*leaders, *(each for each in ready if each not in leaders))

        return self.until("a leader and a standby", both)

    def _install(self):
        with Operator(self.plane.kubeconfig, options=["--log-level=warning"]):
            pass
        self.api.create({"kind": "Namespace", "metadata": {"name": HOME}})
        service = {"name": "kueue-webhook-service", "namespace": HOME}
        self.api.create({"kind": "Service", "metadata": service, "spec": self.service.spec})
        account = {"name": ACCOUNT, "namespace": HOME}
        self.api.create({"kind": "ServiceAccount", "metadata": account})
        binding = {"kind": "ClusterRoleBinding", "metadata": {"name": ACCOUNT}}
        role = {"kind": "ClusterRole", "name": "cluster-admin"}
        self.api.create(binding | {"subjects": [{"kind": "ServiceAccount", **account}], "roleRef": role})

    def _keep_replicas(self):
        """As a Deployment would."""
        self.token.renew()
        config = yaml.safe_load(self.proxy.kubeconfig.read_text())
        config["users"][0]["user"] = {"tokenFile": str(self.token.path)}
        (kubeconfig := self.folder / "replica.kubeconfig").write_text(yaml.safe_dump(config))
        while not self.stopping.wait(0.5):
            for _ in range(REPLICAS - len(self.alive())):
                latest = self.replicas[-CRASH_LOOP:]
                assert len(latest) < CRASH_LOOP or any(each.ready for each in latest), latest[0].log
                replica = Operator(kubeconfig, self._settings | {"webhook": {"port": free_port()}}, local=False)
                replica.spawn()
                self.service.select(replica)
                self.replicas.append(replica)
            for replica in self.alive():
                with suppress(OSError):
                    pages = int(Path(f"/proc/{replica.process.pid}/statm").read_text().split()[1])
                    self.memory[replica].append((time.monotonic(), pages * resource.getpagesize() / 2**20))

    def _read_history(self):
        for change in self.store.changes(self.judge.wants):
            self.judge.observe(change)
        assert self.stopping.is_set(), "etcd has ended the watch"

    def _start_fleet(self):
        ready = asyncio.Event()

        async def simulate():
            task = asyncio.create_task(simulate_fleet(self.plane.kubeconfig, parse_fleet("racks=1,gpus=0"), ready))
            while not (self.stopping.is_set() or task.done()):
                await asyncio.wait([task], timeout=0.2)
            if task.done():
                task.result()

        self.background(lambda: asyncio.run(simulate()))
        self.until("the nodes", ready.is_set)

    def _stop(self):
        self.stopping.set()
        self.store.close()
        for thread in self._threads:
            thread.join(5)
        for number, replica in enumerate(self.replicas):
            replica.kill()
            (self.plane.logs / f"replica-{number}.log").write_text(replica.log)
