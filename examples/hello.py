"""Each node but the first calls the first, as those of a distributed training do. It needs only Python."""

import os
import socket
import time

RANK, NODES = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
ADDRESS, PORT = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])


def call() -> socket.socket:
    """The first node may not be there yet."""
    deadline = time.monotonic() + 300
    while True:
        try:
            return socket.create_connection((ADDRESS, PORT), timeout=5)
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


if RANK == 0:
    with socket.create_server(("", PORT)) as server:
        for _ in range(1, NODES):
            with server.accept()[0] as caller:
                print(f"Node 0 of {NODES} hears: {caller.makefile().read()}")
else:
    print(f"Node {RANK} of {NODES} calls node 0")
    with call() as first:
        first.sendall(f"hello from node {RANK}".encode())
