"""One pod of a served model. The leader asks each of its workers, and answers with what they all said."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

LEADER, _, DOMAIN = os.environ["LWS_LEADER_ADDRESS"].partition(".")
INDEX, SIZE = int(os.environ["LWS_WORKER_INDEX"]), int(os.environ["LWS_GROUP_SIZE"])


def ask(worker: int) -> bytes:
    with urlopen(f"http://{LEADER}-{worker}.{DOMAIN}:8080", timeout=2) as answer:
        return answer.read()


class Shard(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        try:
            others = [ask(each) for each in range(1, SIZE) if INDEX == 0]
        except OSError as error:
            self.send_error(503, explain=str(error))
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{LEADER}/{INDEX} has {os.environ['MODEL']}\n".encode() + b"".join(others))


ThreadingHTTPServer(("", 8080), Shard).serve_forever()
