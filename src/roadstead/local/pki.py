"""The keys and certificates of one control plane, and the kubeconfig that opens it."""

import base64
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from roadstead.errors import RoadsteadError
from roadstead.local.files import write_private

FRONT_PROXY_USER = "front-proxy-client"
_LIFETIME = timedelta(days=3650)
_API_NAMES = ("localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc")


@dataclass(frozen=True)
class _Identity:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate


def issue_certificates(folder: Path, service_ip: str) -> None:
    """Fill `folder` with `NAME.crt` and `NAME.key` files.

    Keys are made once, so that kubeconfigs and tokens outlive a restart. Certificates are issued at every start, so
    that they never expire in a folder that is in use.
    """
    folder.mkdir(mode=0o700, exist_ok=True)
    names = [x509.DNSName(name) for name in (*_API_NAMES, "kubernetes.default.svc.cluster.local")]
    addresses = [x509.IPAddress(ip_address(address)) for address in ("127.0.0.1", service_ip)]
    authority = _issue(folder, "ca", "roadstead-ca")
    _issue(folder, "apiserver", "kube-apiserver", authority, hosts=(*names, *addresses))
    _issue(folder, "admin", "roadstead-admin", authority, group="system:masters")
    # Whoever this authority vouches for may speak for any user, so it must not be the one that signs users.
    front_proxy = _issue(folder, "front-proxy-ca", "roadstead-front-proxy-ca")
    _issue(folder, "front-proxy-client", FRONT_PROXY_USER, front_proxy)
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
        pem = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        write_private(path, pem)
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise RoadsteadError(f"The key {path} is damaged; delete it to have a new one made.")
    return key


def _issue(
    folder: Path,
    file: str,
    name: str,
    issuer: _Identity | None = None,
    *,
    group: str = "",
    hosts: tuple[x509.GeneralName, ...] = (),
) -> _Identity:
    """An authority if there is no `issuer`, a server if there are `hosts`, else a client."""
    key = _key(folder / f"{file}.key")
    signer = issuer.key if issuer else key
    groups = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group)] if group else []
    subject = x509.Name([*groups, x509.NameAttribute(NameOID.COMMON_NAME, name)])
    now = datetime.now(UTC)
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=issuer is None,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer.certificate.subject if issuer else subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )
    if issuer:
        purpose = ExtendedKeyUsageOID.SERVER_AUTH if hosts else ExtendedKeyUsageOID.CLIENT_AUTH
        builder = builder.add_extension(x509.ExtendedKeyUsage([purpose]), critical=False)
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
    certificate = builder.sign(signer, hashes.SHA256())
    write_private(folder / f"{file}.crt", certificate.public_bytes(serialization.Encoding.PEM))
    return _Identity(key, certificate)
