"""An operator with only the rights that it is installed with, so that every test of it also proves those."""

import re
from pathlib import Path

import yaml

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.model import from_json, to_json
from roadstead.api.rbac import READ, Right, rules
from roadstead.kube.authority import SECRET_NAME
from roadstead.operator.families import families
from roadstead.operator.rights import for_queueing, for_visibility
from tests.support.api import Api
from tests.support.callers import RBAC
from tests.support.operator import Operator
from tests.support.waiting import eventually

NAME, HOME = "confined-operator", "kube-system"
USER = f"system:serviceaccount:{HOME}:{NAME}"

_INSTALLED_BY_LOCAL = (
    ("apiextensions.k8s.io", "customresourcedefinitions"),
    ("admissionregistration.k8s.io", "mutatingwebhookconfigurations"),
    ("admissionregistration.k8s.io", "validatingwebhookconfigurations"),
)
_FOR_LOCAL = {
    *(Right(*each, verb) for each in _INSTALLED_BY_LOCAL for verb in (*READ, "create", "patch")),
    *(each for each in for_visibility() if each.resource == "apiservices" and each.verb in ("get", "delete")),
    Right("", "namespaces", "create", "kubeflow-system"),
}
_FOR_WORKERS = {Right("", "secrets", "get")}  # Installed, only in its own namespace.
_AT_HOME = {Right("", "secrets", "create"), *(Right("", "secrets", verb, SECRET_NAME) for verb in (*READ, "patch"))}

# A quota or a policy answers 403 too, and some tests want that.
_DENIED = re.compile(rf".*({USER}\W+ cannot |attempting to grant|blockOwnerDeletion|cannot set an ownerRef).*")


class ConfinedOperator(Operator):
    """It also fails the test if the operator has lacked a right."""

    def __init__(self, plane, settings=None):
        api, modes = Api(plane.kubeconfig), families(from_json(settings or {}, Configuration))
        api.create({"kind": "ServiceAccount", "metadata": {"name": NAME, "namespace": HOME}})
        _grant(api, "Role", _AT_HOME, HOME)
        _grant(
            api,
            "ClusterRole",
            for_queueing().union(_FOR_LOCAL, _FOR_WORKERS, *(each.rights(mode) for each, mode in modes.items())),
        )
        config = yaml.safe_load(Path(plane.kubeconfig).read_text())
        token = api.call(
            "POST", f"/api/v1/namespaces/{HOME}/serviceaccounts/{NAME}/token", {"spec": {"expirationSeconds": 86400}}
        )
        config["users"][0]["user"] = {"token": token["status"]["token"]}
        kubeconfig = Path(plane.kubeconfig).with_name(NAME)
        kubeconfig.write_text(yaml.safe_dump(config))
        super().__init__(kubeconfig, settings)

    def __exit__(self, *details):
        denied = _DENIED.search(self.log)
        super().__exit__(*details)
        assert not denied, denied[0]


def _grant(api, kind, rights, namespace=None):
    header = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": NAME} | ({"namespace": namespace} if namespace else {})}
    api.create(header | {"kind": kind, "rules": to_json(rules(rights))})
    subject = {"kind": "ServiceAccount", "name": NAME, "namespace": HOME}
    role = {"apiGroup": RBAC, "kind": kind, "name": NAME}
    api.create(header | {"kind": f"{kind}Binding", "subjects": [subject], "roleRef": role})
    question = {"user": USER, "resourceAttributes": min(rights)._asdict() | {"namespace": namespace}}
    reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    eventually(lambda: api.call("POST", reviews, {"spec": question})["status"]["allowed"])
