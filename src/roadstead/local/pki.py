"""The keys and certificates of one control plane, and the kubeconfig that opens it."""

import base64
from collections.abc import Sequence
from pathlib import Path

import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from roadstead.errors import RoadsteadError
from roadstead.kube.certificates import Identity, issue, key_pem, new_key
from roadstead.local.files import write_private

FRONT_PROXY_USER = "front-proxy-client"
_API_NAMES = ("localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc")


def issue_certificates(folder: Path, service_ip: str) -> None:
    """Fill `folder` with `NAME.crt` and `NAME.key` files.

    Keys are made once, so that kubeconfigs and tokens outlive a restart. Certificates are issued at every start, so
    that they never expire in a folder that is in use.
    """
    folder.mkdir(mode=0o700, exist_ok=True)
    hosts = (*_API_NAMES, "kubernetes.default.svc.cluster.local", "127.0.0.1", service_ip)
    authority = _issue(folder, "ca", "roadstead-ca")
    _issue(folder, "apiserver", "kube-apiserver", authority, hosts=hosts)
    _issue(folder, "admin", "roadstead-admin", authority, group="system:masters")
    # Whoever this authority vouches for may speak for any user, so it must not be the one that signs users.
    front_proxy = _issue(folder, "front-proxy-ca", "roadstead-front-proxy-ca")
    _issue(folder, "front-proxy-client", FRONT_PROXY_USER, front_proxy)
    # Likewise for whoever may run commands in any pod.
    node = _issue(folder, "node-ca", "roadstead-node-ca")
    _issue(folder, "node", "node", node, hosts=["127.0.0.1"])
    _issue(folder, "node-client", "kube-apiserver", node)
    _key(folder / "service-account.key")


def admin_kubeconfig(folder: Path, server: str) -> bytes:
    """A kubeconfig that refers to no other file."""

    def embed(name: str) -> str:
        return base64.b64encode((folder / name).read_bytes()).decode()

    cluster = {"server": server, "certificate-authority-data": embed("ca.crt")}
    user = {"client-certificate-data": embed("admin.crt"), "client-key-data": embed("admin.key")}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "roadstead", "cluster": cluster}],
        "users": [{"name": "roadstead-admin", "user": user}],
        "contexts": [{"name": "roadstead", "context": {"cluster": "roadstead", "user": "roadstead-admin"}}],
        "current-context": "roadstead",
    }
    return yaml.safe_dump(config, sort_keys=False).encode()


def _key(path: Path) -> ec.EllipticCurvePrivateKey:
    if not path.exists():
        write_private(path, key_pem(new_key()))
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise RoadsteadError(f"The key {path} is damaged; delete it to have a new one made.")
    return key


def _issue(
    folder: Path, file: str, name: str, issuer: Identity | None = None, *, group: str = "", hosts: Sequence[str] = ()
) -> Identity:
    identity = issue(name, issuer, key=_key(folder / f"{file}.key"), group=group, hosts=hosts)
    write_private(folder / f"{file}.crt", identity.certificate_pem)
    return identity
