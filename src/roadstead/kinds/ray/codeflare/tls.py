"""Mutual TLS. Each cluster has an authority, with which each pod signs a certificate for itself as it starts."""

from collections.abc import Sequence

from roadstead.api.embedded import plain
from roadstead.api.model import Json
from roadstead.api.ray.cluster import RayCluster
from roadstead.kinds.templates import field_ref, only, upsert, variables
from roadstead.kube.certificates import issue, key_pem

INIT_CONTAINER = "create-cert"

_AUTHORITY, _OWN = "ca-vol", "server-cert"
_AUTHORITY_PATH, _OWN_PATH = "/home/ray/workspace/ca", "/home/ray/workspace/tls"
_OWN_MOUNT = {"name": _OWN, "mountPath": _OWN_PATH}
_ADDRESS = variables({"MY_POD_IP": field_ref("status.podIP")})
_SWITCH = variables(
    {
        "RAY_USE_TLS": 1,
        "RAY_TLS_SERVER_CERT": f"{_OWN_PATH}/server.crt",
        "RAY_TLS_SERVER_KEY": f"{_OWN_PATH}/server.key",
        "RAY_TLS_CA_CERT": f"{_OWN_PATH}/ca.crt",
    }
)
_SCRIPT = """\
cd {own}
cp {authority}/ca.crt .
printf '[req]\\ndistinguished_name=dn\\n[dn]\\n[node]\\nsubjectAltName=%s\\n' "{names}" > node.conf
openssl req -new -config node.conf -newkey rsa:2048 -nodes -keyout server.key -subj /CN=ray-node -out node.csr
openssl x509 -req -in node.csr -CA ca.crt -CAkey {authority}/ca.key -CAserial serial -CAcreateserial \\
  -days 3650 -extfile node.conf -extensions node -out server.crt
chmod a+r server.key
"""


def new_authority() -> Json:
    authority = issue("root-ca")
    return {"data": {"ca.crt": authority.certificate_pem, "ca.key": key_pem(authority.key)}}


def authority_of(cluster: RayCluster) -> str:
    """The name of the Secret, if its head has been given one."""
    pod = plain(cluster.spec.head_group_spec.template).get("spec", {})
    volumes = pod.get("volumes", ()) if signer_of(pod) else ()
    return next((each.get("secret", {}).get("secretName", "") for each in volumes if each["name"] == _AUTHORITY), "")


def signer_of(pod: Json) -> Json | None:
    return next((each for each in pod.get("initContainers", ()) if each["name"] == INIT_CONTAINER), None)


def signer(pod: Json, image: str, hosts: Sequence[str]) -> Json:
    """Only this container sees the authority's key."""
    ray = pod["containers"][0]
    addresses = (f"{sort}:{each}" for each in ("127.0.0.1", "$MY_POD_IP") for sort in ("IP", "DNS"))
    names = ",".join([*addresses, *(f"DNS:{each}" for each in ("localhost", "${FQ_RAY_IP:-localhost}", *hosts))])
    return only(ray, "imagePullPolicy", "securityContext") | {
        "name": INIT_CONTAINER,
        "image": image or ray.get("image", ""),
        "command": ["sh", "-ec", _SCRIPT.format(own=_OWN_PATH, authority=_AUTHORITY_PATH, names=names)],
        "env": _ADDRESS,
        "volumeMounts": [{"name": _AUTHORITY, "mountPath": _AUTHORITY_PATH, "readOnly": True}, _OWN_MOUNT],
    }


def secure(pod: Json, secret: str, init_container: Json) -> None:
    """A second time changes nothing."""
    upsert(pod, "volumes", [{"name": _AUTHORITY, "secret": {"secretName": secret}}, {"name": _OWN, "emptyDir": {}}])
    upsert(pod, "initContainers", [init_container])
    upsert(pod["containers"][0], "env", [*_ADDRESS, *_SWITCH])
    upsert(pod["containers"][0], "volumeMounts", [_OWN_MOUNT])


def strip(pod: Json) -> None:
    """Undoes `secure` for the Ray container."""
    if signer_of(pod):
        ray, ours = pod["containers"][0], {each["name"] for each in _SWITCH}
        ray["env"] = [each for each in ray.get("env", ()) if each["name"] not in ours]
        ray["volumeMounts"] = [each for each in ray.get("volumeMounts", ()) if each["name"] not in (_AUTHORITY, _OWN)]
