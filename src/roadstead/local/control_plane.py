"""A real Kubernetes control plane, as child processes that keep everything in one folder."""

import asyncio
import os
import platform
import socket
import ssl
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import aiohttp

from roadstead.api.model import encode
from roadstead.errors import RoadsteadError
from roadstead.local.files import write_private
from roadstead.local.pki import FRONT_PROXY_USER, admin_kubeconfig, issue_certificates
from roadstead.local.placement import SIMULATED
from roadstead.local.process import Process
from roadstead.local.programs import Programs

START_TIMEOUT = 120
NODE_GRACE_SECONDS = 300
_PORT_ATTEMPTS = 5
SERVICE_RANGE, _SERVICE_IP = "10.96.0.0/16", "10.96.0.1"

# Sockets in the private `run` folder, which is every program's working directory: other users cannot reach them, and
# a relative name is never too long for a socket. etcd insists on a port, which becomes part of the file's name.
_ETCD_SOCKET, _ETCD_PEER_SOCKET = "etcd:0", "etcd-peer:0"

TUNNEL_SOCKET = "tunnel"
_THROUGH_TUNNEL = {
    "apiVersion": "apiserver.k8s.io/v1beta1",
    "kind": "EgressSelectorConfiguration",
    "egressSelections": [
        {
            "name": "cluster",
            "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": TUNNEL_SOCKET}}},
        }
    ],
}

_KUBECONFIG, _QPS, _BURST = "../pki/admin.kubeconfig", 5000, 10000

# The scheduler's defaults, but for a preference for the real node that outweighs all else.
_REAL = {"weight": 100, "preference": {"matchExpressions": [{"key": SIMULATED, "operator": "In", "values": ["false"]}]}}
_SCHEDULER = {
    "apiVersion": "kubescheduler.config.k8s.io/v1",
    "kind": "KubeSchedulerConfiguration",
    "clientConnection": {"kubeconfig": _KUBECONFIG, "qps": _QPS, "burst": _BURST},
    "leaderElection": {"leaderElect": False},
    "percentageOfNodesToScore": 100,
    "profiles": [
        {
            "plugins": {"multiPoint": {"enabled": [{"name": "NodeAffinity", "weight": 100}]}},
            "pluginConfig": [
                {
                    "name": "NodeAffinity",
                    "args": {"addedAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [_REAL]}},
                }
            ],
        }
    ],
}


class ControlPlane:
    """etcd and kube-apiserver, with kube-controller-manager and kube-scheduler on request.

    It is tied to no event loop or thread. Whoever calls `start` must call `stop`, whether or not it succeeded.
    """

    def __init__(
        self,
        folder: Path,
        programs: Programs,
        *,
        durable: bool = True,
        disable_admission: Sequence[str] = (),
        flags: Sequence[str] = (),
    ) -> None:
        """`flags` are further ones for kube-apiserver."""
        self.folder = folder.absolute()
        self.programs = programs
        self.processes: list[Process] = []
        self.kubeconfig = self.folder / "kubeconfig"
        # Users edit theirs, and may point it at another cluster. The cluster's own components must not follow.
        self.internal_kubeconfig = self.folder / "pki" / "admin.kubeconfig"
        self.logs = self.folder / "logs"
        self.tunnelled = False
        """Whether the API server reaches the cluster through the node, and so can call pods. Set it before `start`."""
        self._pki = self.folder / "pki"
        self._run = self.folder / "run"
        self.etcd_socket = self._run / _ETCD_SOCKET
        self._durable = durable
        self._disable_admission = disable_admission
        self._flags = flags
        self._port = 0

    @property
    def server(self) -> str:
        return f"https://127.0.0.1:{self._port}"

    async def start(self) -> None:
        """Start etcd and kube-apiserver, and return once requests succeed."""
        for folder in (self.folder, self.logs, self._run):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        issue_certificates(self._pki, _SERVICE_IP)
        write_private(self._run / "egress.json", encode(_THROUGH_TUNNEL))
        await self._start_etcd()
        await self._start_api_server()
        kubeconfig = admin_kubeconfig(self._pki, self.server)
        write_private(self.internal_kubeconfig, kubeconfig)
        write_private(self.kubeconfig, kubeconfig)

    async def start_controllers(self, *, without: Sequence[str] = ()) -> None:
        """Start kube-controller-manager and kube-scheduler, and return once pods can be created.

        The garbage collector looks for new kinds only every 30 seconds, so install CRDs before this where possible.
        """
        write_private(self._run / "scheduler.json", encode(_SCHEDULER))
        self._spawn(self.programs.scheduler, "--config=scheduler.json", "--secure-port=0")
        manager = self._spawn(
            self.programs.controller_manager,
            f"--kubeconfig={_KUBECONFIG}",
            f"--kube-api-qps={_QPS}",
            f"--kube-api-burst={_BURST}",
            "--leader-elect=false",
            "--secure-port=0",
            "--root-ca-file=../pki/ca.crt",
            "--service-account-private-key-file=../pki/service-account.key",
            "--cluster-signing-cert-file=../pki/ca.crt",
            "--cluster-signing-key-file=../pki/ca.key",
            "--flex-volume-plugin-dir=volume-plugins",
            f"--node-monitor-grace-period={NODE_GRACE_SECONDS}s",
            "--controllers=*" + "".join(f",-{each}" for each in without),
        )
        await self._wait_for(manager, "/api/v1/namespaces/default/serviceaccounts/default")

    async def restart_api_server(self) -> None:
        """Kill kube-apiserver, and return once another answers in its place."""
        (server,) = (each for each in self.processes if each.name == self.programs.api_server.name)
        self.processes.remove(server)
        server.stop()
        await self._start_api_server()

    def check(self) -> None:
        """Raise if any program has ended."""
        for process in self.processes:
            if not process.running:
                raise process.failure()

    def stop(self) -> None:
        # Only etcd has anything to save, and kube-apiserver, if asked politely, waits a minute for open watches.
        while self.processes:
            process = self.processes.pop()
            process.stop(grace=5 if process.name == "etcd" and self._durable else 0)

    async def _start_etcd(self) -> None:
        self.etcd_socket.unlink(missing_ok=True)
        etcd = self._spawn(
            self.programs.etcd,
            "--data-dir=../etcd",
            f"--listen-client-urls=unix://{_ETCD_SOCKET}",
            f"--advertise-client-urls=unix://{_ETCD_SOCKET}",
            f"--listen-peer-urls=unix://{_ETCD_PEER_SOCKET}",
            f"--initial-advertise-peer-urls=unix://{_ETCD_PEER_SOCKET}",
            f"--initial-cluster=default=unix://{_ETCD_PEER_SOCKET}",
            # The only member still waits out one election at each start.
            "--heartbeat-interval=50",
            "--election-timeout=250",
            *([] if self._durable else ["--unsafe-no-fsync"]),
        )
        # kube-apiserver would back off for a second if it found no socket.
        deadline = asyncio.get_running_loop().time() + START_TIMEOUT
        while not self.etcd_socket.exists():
            await self._pause(etcd, deadline)

    async def _start_api_server(self) -> None:
        remembered = self.folder / "port"
        with suppress(OSError, ValueError):
            self._port = int(remembered.read_text())
        for attempts_left in reversed(range(_PORT_ATTEMPTS)):
            self._port = _free_port(self._port)
            server = self._spawn(self.programs.api_server, *self._api_server_flags())
            try:
                await self._wait_for(server, "/readyz", "/api/v1/namespaces/default")
                break
            except RoadsteadError:
                if not attempts_left or "address already in use" not in server.output():
                    raise
                self.processes.pop().stop()
        write_private(remembered, f"{self._port}\n".encode())

    def _api_server_flags(self) -> list[str]:
        return [
            f"--etcd-servers=unix://{_ETCD_SOCKET}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self._port}",
            "--endpoint-reconciler-type=none",  # Endpoints may not hold a loopback address.
            f"--service-cluster-ip-range={SERVICE_RANGE}",
            "--tls-cert-file=../pki/apiserver.crt",
            "--tls-private-key-file=../pki/apiserver.key",
            "--client-ca-file=../pki/ca.crt",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
            "--service-account-key-file=../pki/service-account.key",
            "--service-account-signing-key-file=../pki/service-account.key",
            "--requestheader-client-ca-file=../pki/front-proxy-ca.crt",
            f"--requestheader-allowed-names={FRONT_PROXY_USER}",
            "--requestheader-username-headers=X-Remote-User",
            "--requestheader-group-headers=X-Remote-Group",
            "--requestheader-extra-headers-prefix=X-Remote-Extra-",
            "--proxy-client-cert-file=../pki/front-proxy-client.crt",
            "--proxy-client-key-file=../pki/front-proxy-client.key",
            "--kubelet-preferred-address-types=InternalIP",
            "--kubelet-certificate-authority=../pki/node-ca.crt",
            "--kubelet-client-certificate=../pki/node-client.crt",
            "--kubelet-client-key=../pki/node-client.key",
            *["--egress-selector-config-file=egress.json"] * self.tunnelled,
            "--allow-privileged=true",
            f"--disable-admission-plugins={','.join(self._disable_admission)}",
            # With conda-forge's etcd 3.4, this feature breaks every watch that names no resource version.
            "--feature-gates=WatchList=false",
            *self._flags,
        ]

    def _spawn(self, program: Path, *flags: str) -> Process:
        # Little of the user's environment goes along: ETCD_* would override flags, KUBERNETES_* name another cluster.
        env = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if platform.machine() in ("aarch64", "arm64") else {}
        env |= {name: os.environ[name] for name in ("GOGC", "GOMEMLIMIT") if name in os.environ}
        process = Process(program.name, [program, *flags], self.logs / f"{program.name}.log", cwd=self._run, env=env)
        self.processes.append(process)
        return process

    async def _wait_for(self, process: Process, *paths: str) -> None:
        tls = ssl.create_default_context(cafile=self._pki / "ca.crt")
        tls.load_cert_chain(self._pki / "admin.crt", self._pki / "admin.key")
        deadline = asyncio.get_running_loop().time() + START_TIMEOUT
        async with aiohttp.ClientSession(self.server, connector=aiohttp.TCPConnector(ssl=tls)) as session:
            for path in paths:
                while not await _answers(session, path):
                    await self._pause(process, deadline)

    async def _pause(self, awaited: Process, deadline: float) -> None:
        await asyncio.sleep(0.05)  # First, so that a Ctrl-C which also caught a program is not taken for its failure.
        self.check()
        if asyncio.get_running_loop().time() > deadline:
            raise RoadsteadError(f"{awaited.name} was not ready after {START_TIMEOUT} s; its log is {awaited.log}.")


async def _answers(session: aiohttp.ClientSession, path: str) -> bool:
    try:
        async with session.get(path, timeout=aiohttp.ClientTimeout(total=2)) as response:
            await response.read()
            return response.ok
    except (aiohttp.ClientError, TimeoutError):
        return False


def _free_port(preferred: int) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # As Go does, so closed connections do not count.
        try:
            probe.bind(("127.0.0.1", preferred))
        except (OSError, OverflowError):
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
