"""Calling the operator's own servers directly, as a scraper, the kubelet or a stranger would."""

import http.client
import json
import secrets
import socket
import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.support.waiting import eventually

RBAC = "rbac.authorization.k8s.io"


class Answer(NamedTuple):
    status: int
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def fetch(url, headers=None, *, token=None, identity=None, method="GET"):
    """`identity` is the path of a client's certificate and key, without `.crt` and `.key`."""
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    if parts.scheme == "https":
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        if identity:
            tls.load_cert_chain(f"{identity}.crt", f"{identity}.key")
        connection = http.client.HTTPSConnection(parts.netloc, context=tls, timeout=30)
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    try:
        headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
        connection.request(method, url.partition(parts.netloc)[2], headers=headers)
        response = connection.getresponse()
        return Answer(response.status, response.read().decode())
    finally:
        connection.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def token_for(team, rule=None):
    """The token of a new service account, which has this ClusterRole rule if one is given."""
    api, name = team.api, team.named(secrets.token_hex(3))
    team.create("ServiceAccount", name)
    if rule:
        header = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": name}}
        api.create(header | {"kind": "ClusterRole", "rules": [rule | {"verbs": ["get"]}]})
        subject = {"kind": "ServiceAccount", "name": name, "namespace": team.namespace}
        role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": name}
        api.create(header | {"kind": "ClusterRoleBinding", "subjects": [subject], "roleRef": role})
        question = {"user": f"system:serviceaccount:{team.namespace}:{name}"} | _first_use(rule)
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: api.call("POST", reviews, {"spec": question})["status"]["allowed"])
    path = f"/api/v1/namespaces/{team.namespace}/serviceaccounts/{name}/token"
    return api.call("POST", path, {"spec": {}})["status"]["token"]


def _first_use(rule):
    if "nonResourceURLs" in rule:
        return {"nonResourceAttributes": {"verb": "get", "path": rule["nonResourceURLs"][0]}}
    resource, _, subresource = rule["resources"][0].partition("/")
    target = {"resource": resource, "subresource": subresource, "name": rule.get("resourceNames", [""])[0]}
    return {"resourceAttributes": {"verb": "get", "group": rule["apiGroups"][0], **target}}
