"""Stands in for the webhooks' Service, and for the kubelet's readiness probe.

    with Service() as service:
        home.create("Service", "kueue-webhook-service", spec=service.spec)
        operator = Operator(kubeconfig, {"namespace": home.namespace, "webhook": {"port": free_port()}}, local=False)
        operator.spawn()
        service.select(operator)

As with kube-proxy, each new connection goes to one of the replicas that are ready, and stays there whatever becomes of
that replica.
"""

import http.client
import itertools
import socket
import socketserver
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit

PROBE_PERIOD, PROBE_TIMEOUT = 0.2, 2


class Service:
    def __init__(self):
        self._ready = {}  # the webhooks' port, by process
        self._turns = itertools.count()
        self._closed = threading.Event()
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), self._relay, bind_and_activate=False)
        self._server.daemon_threads, self._server.request_queue_size = True, 128
        self._server.server_bind()
        self._server.server_activate()
        self.port = self._server.server_address[1]
        # The selector does nothing here, but tells the operator that calls wait for its readiness.
        where = {"type": "ExternalName", "externalName": "127.0.0.1", "ports": [{"port": self.port}]}
        self.spec = where | {"selector": {"app": "roadstead"}}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def select(self, operator):
        """Probe the process that `operator` has just spawned, for as long as it lives. It must log at level info."""
        threading.Thread(target=self._probe, args=(operator, operator.process), daemon=True).start()

    def serves(self, operator):
        return operator.process in self._ready

    def _probe(self, operator, process):
        health = webhooks = None
        while not self._closed.wait(PROBE_PERIOD) and process.poll() is None:
            health, webhooks = health or _port(operator, "health probes"), webhooks or _port(operator, "webhooks")
            if health and webhooks and _is_ready(health):
                self._ready[process] = webhooks
            else:
                self._ready.pop(process, None)
        self._ready.pop(process, None)

    def _relay(self, near, *_):
        if not (ports := list(self._ready.values())):
            return
        with suppress(OSError), socket.create_connection(("127.0.0.1", ports[next(self._turns) % len(ports)])) as far:
            for each in (near, far):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_pump, args=(near, far), daemon=True).start()
            _pump(far, near)


def _port(operator, what):
    with suppress(FileNotFoundError):  # The operator's folder goes with it.
        return next((urlsplit(each["url"]).port for each in operator.entries(f"Listening for {what}")), None)


def _is_ready(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PROBE_TIMEOUT)
    with suppress(OSError, http.client.HTTPException), closing(connection):
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    return False


def _pump(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
