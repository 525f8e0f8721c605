"""Ray's kinds for tests."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.kinds.serving import server
from tests.support.team import K

R = "ray.io/"
ELASTIC = {f"{K}elastic-job": "true"}


def node(cpu=1, *, port=None, **fields):
    made = server(cpu, **fields)
    if port:
        made["spec"]["containers"][0]["ports"] = [{"name": "dashboard", "containerPort": port}]
    return made


def workers(name="small", replicas=1, *, pod=None, **fields):
    return {"groupName": name, "replicas": replicas, "template": pod or node(), **fields}


def cluster_spec(*groups, head=None, **fields):
    return {"headGroupSpec": {"template": head or node()}, "workerGroupSpecs": list(groups), **fields}


def heads(team, cluster=None):
    return team.pods(1, f"{R}node-type=head" + (f",{R}cluster={cluster}" if cluster else ""))[0]


def in_stage(team, job, stage, timeout=30):
    return team.until(job, lambda latest: latest.get("status", {}).get("jobDeploymentStatus") == stage, timeout)


def in_state(team, cluster, state, timeout=30):
    return team.until(cluster, lambda latest: latest.get("status", {}).get("state") == state, timeout)


class Dashboard(ThreadingHTTPServer):
    """Stands in for the dashboard of one head."""

    def __init__(self, address="127.0.0.1", port=0):
        super().__init__((address, port), _Handler)
        self.address, self.port = self.server_address
        self.jobs, self.applications, self.requests = {}, {}, []
        self.refusal = None
        self.hung = threading.Event()
        self.hangs = False

    def bodies(self, method):
        return [body for each, _, _, body in self.requests if each == method]


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        board, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        board.requests.append((self.command, self.path, self.headers, body := json.loads(body or "null")))
        if board.hangs:
            board.hung.wait()
            return
        status, reply = 200, {}
        if self.command != "GET" and board.refusal:
            status, reply = 400, board.refusal
        elif self.path == "/api/jobs/":
            board.jobs.setdefault(body["submission_id"], {"status": "RUNNING"})  # The test may have ended it already.
        elif (found := re.fullmatch("/api/jobs/([^/]+)", self.path)) and self.command == "GET":
            status, reply = (200, board.jobs[found[1]]) if found[1] in board.jobs else (404, "unknown")
        elif self.command == "PUT":
            board.applications = {
                each["name"]: {"status": "DEPLOYING"} for each in body["applications"]
            } | board.applications
        elif self.path == "/api/serve/applications/":
            reply = {"applications": board.applications}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


@contextmanager
def dashboard(*where):
    with Dashboard(*where) as board:
        threading.Thread(target=board.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield board
        finally:
            board.hung.set()
            board.shutdown()
