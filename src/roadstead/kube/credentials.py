"""Where the API server is, and how to prove who we are, kept fresh as tokens and certificates are replaced."""

import asyncio
import base64
import math
import os
import re
import ssl
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from roadstead.api.checks import shown
from roadstead.kube.exec_plugin import Grant, run_plugin
from roadstead.kube.kubeconfig import Cluster, Destination, KubeconfigError, User, kubeconfig_paths, read_kubeconfig
from roadstead.kube.tls import load_identity

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
REREAD_SECONDS = 60
"""How often files are read again. The kubelet replaces a token minutes before it expires."""

_HOST = re.compile(r"[\w.:%-]+")


@dataclass(frozen=True)
class Proof:
    headers: tuple[tuple[str, str], ...]
    tls: ssl.SSLContext
    good_until: float


class Credentials:
    def __init__(self, destination: Destination, *, in_cluster: bool = False) -> None:
        self.in_cluster = in_cluster
        self.cluster = destination.cluster
        self.namespace = destination.namespace
        self.server = _checked_address(self.cluster.server)
        # As with kubectl, secrets are never sent in the clear.
        self._user = destination.user if self.server.lower().startswith("https:") else User()
        self._proof: Proof | None = None
        self._tls: tuple[tuple[bytes, ...], ssl.SSLContext] | None = None
        self._renewing = asyncio.Lock()
        if provider := self._user.auth_provider:
            raise KubeconfigError(
                f"The kubeconfig uses the auth-provider {shown(provider.name)}, which is not supported;"
                " switch to an exec plugin, such as kubelogin."
            )

    async def proof(self) -> Proof:
        async with self._renewing:
            if self._proof is None or self._proof.good_until <= time.time():
                self._proof = await self._renew()
            return self._proof

    def discard(self, proof: Proof) -> bool:
        """The server has refused `proof`. True if it is worth trying again with a new one."""
        if proof is self._proof:
            self._proof = None
        return bool(self._user.exec or self._user.token_file or self._user.client_certificate)

    def authority(self) -> bytes:
        return self.cluster.certificate_authority_data or _read(self.cluster.certificate_authority)

    async def _renew(self) -> Proof:
        user, authority = self._user, self.authority()
        grant, good_until = Grant(), time.time() + REREAD_SECONDS
        if user.exec:
            grant = await run_plugin(user.exec, self.cluster.replace(certificate_authority_data=authority))
            good_until = grant.expiration_timestamp.timestamp() if grant.expiration_timestamp else math.inf
        certificate = grant.client_certificate_data.encode() or user.client_certificate_data
        key = grant.client_key_data.encode() or user.client_key_data
        tls = self._context(authority, certificate or _read(user.client_certificate), key or _read(user.client_key))
        token = (grant.token or _read(user.token_file).decode(errors="replace") or user.token).strip()
        if not (token.isascii() and token.isprintable()):
            raise KubeconfigError("The kubeconfig's token has characters that no token has; get a new one.")
        for name in (user.as_user, *user.as_groups):
            if not name.isprintable():
                raise KubeconfigError(f"The kubeconfig cannot impersonate {shown(name)}; correct that name.")
        return Proof(_headers(user, token), tls, good_until)

    def _context(self, authority: bytes, certificate: bytes, key: bytes) -> ssl.SSLContext:
        # Connections are pooled by context, so a new one is made only when its contents change.
        if self._tls is None or self._tls[0] != (authority, certificate, key):
            try:
                # A bundle may have comments in any language, where `ssl` takes only ASCII.
                context = ssl.create_default_context(cadata=re.sub(rb"[\x80-\xff]", b"?", authority).decode() or None)
                # Many clusters' certificates lack extensions that Python 3.13 began to insist on, and Go does not.
                context.verify_flags &= ~ssl.VERIFY_X509_STRICT
                if self.cluster.insecure_skip_tls_verify:
                    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
                if certificate:
                    load_identity(context, certificate, key)
            except (ssl.SSLError, ValueError, TypeError) as error:
                raise KubeconfigError(
                    f"A certificate or key of the kubeconfig cannot be read ({error}); get a new kubeconfig."
                ) from None
            self._tls = (authority, certificate, key), context
        return self._tls[1]


def find_credentials(kubeconfig: Path | None = None, context: str | None = None) -> Credentials:
    """From the kubeconfig, or from the service account in a pod that has none."""
    paths = kubeconfig_paths(kubeconfig)
    if not (kubeconfig or context or any(map(os.path.exists, paths))) and (destination := in_cluster()):
        return Credentials(destination, in_cluster=True)
    return Credentials(read_kubeconfig(paths, context))


def in_cluster(account: Path = SERVICE_ACCOUNT) -> Destination | None:
    """The pod's own cluster, identity and namespace. None outside a pod."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if not host or not (account / "token").exists():
        return None
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Destination(
        Cluster(server=server, certificate_authority=str(account / "ca.crt")),
        User(token_file=str(account / "token")),
        _read(str(account / "namespace")).decode().strip(),
    )


def _checked_address(server: str) -> str:
    address = server if "://" in server else f"https://{server}"
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and _HOST.fullmatch(parts.hostname or "") and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise KubeconfigError(
            f"The kubeconfig's server {shown(server)} is not an address; write it as https://host:6443."
        )
    return address.rstrip("/")


def _headers(user: User, token: str) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-User", user.as_user)] if user.as_user else []
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    if token:
        headers.append(("Authorization", f"Bearer {token}"))
    elif user.username:
        headers.append(
            ("Authorization", "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode())
        )
    return tuple(headers)


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes() if path else b""
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise KubeconfigError(f"Cannot read {path!r} ({cause}); correct that path in the kubeconfig.") from None
