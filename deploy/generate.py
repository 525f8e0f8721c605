"""Writes the kustomize folders and the Helm chart from the same objects that `roadstead manifests` prints.

Run it by `make manifests`. A test fails when what it would write differs from what is there.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from roadstead.api.kueue.configuration import API_VERSION, KIND
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.model import Json
from roadstead.api.own.crds import OWN_KINDS
from roadstead.api.rbac import READ, WRITE, Right, rules
from roadstead.installation import manifests, roles
from roadstead.installation.manifests import Choices
from roadstead.installation.names import CONFIG_FILE, CONFIG_MAP, LABELS, NAME, POD_LABELS, VERSION
from roadstead.installation.plan import Plan, make_plan
from roadstead.migration.manifests import as_yaml
from roadstead.operator.endpoints import METRICS_PORT, VISIBILITY_PORT, WEBHOOK_PORT
from roadstead.operator.families import Family, Mode

HERE = Path(__file__).parent
FOLDERS = "kustomize", "chart"
_NOTICE = "Written by deploy/generate.py; change that, and run `make manifests`."


def files() -> dict[str, str]:
    plan = make_plan()
    kustomize = {f"kustomize/{name}": f"# {_NOTICE}\n{as_yaml(objects)}" for name, objects in _kustomize(plan).items()}
    return kustomize | {f"chart/{name}": text for name, text in _chart(plan).items()}


def _definitions(plan: Plan, namespace: str) -> dict[str, list[Json]]:
    kinds = {"kueue": KUEUE_KINDS, "roadstead": OWN_KINDS} | {family.name: family.crds for family in plan.managed}
    return {name: [manifests.definition(each, namespace) for each in crds] for name, crds in kinds.items()}


# kustomize


def _kustomization(*resources: str, **fields: Any) -> list[Json]:
    return [
        {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": [*resources], **fields}
    ]


def _kustomize(plan: Plan) -> dict[str, list[Json]]:
    choices = Choices(plan)
    running = [each for each in manifests.operator(choices) if each["kind"] != "ConfigMap"]
    base = {
        "webhooks.yaml": manifests.gates(choices),
        **{f"crds/{name}.yaml": crds for name, crds in _definitions(plan, plan.namespace).items()},
        "roles.yaml": manifests.access(choices),
        "operator.yaml": running,
    }
    # A generated ConfigMap's name changes with its content, which rolls the change out.
    generator = {"name": CONFIG_MAP, "namespace": plan.namespace, "files": [CONFIG_FILE], "options": {"labels": LABELS}}
    excluded = {"traffic.sidecar.istio.io/excludeInboundPorts": f"{WEBHOOK_PORT},{VISIBILITY_PORT}"}
    past_istio = manifests.manifest("apps/v1", "Deployment", NAME, plan.namespace)
    past_istio["spec"] = {"template": {"metadata": {"annotations": excluded}}}
    platform = "overlays/kubeflow-platform"
    return {f"base/{name}": objects for name, objects in base.items()} | {
        f"base/{CONFIG_FILE}": [plan.document],
        "base/kustomization.yaml": _kustomization(*base, configMapGenerator=[generator]),
        "overlays/standalone/namespace.yaml": [manifests.home(plan.namespace)],
        "overlays/standalone/kustomization.yaml": _kustomization("namespace.yaml", "../../base"),
        f"{platform}/roles.yaml": _platform_roles(choices),
        f"{platform}/network.yaml": [_platform_network()],
        f"{platform}/istio.yaml": [past_istio],
        f"{platform}/kustomization.yaml": _kustomization(
            "../../base", "roles.yaml", "network.yaml", namespace="kubeflow", patches=[{"path": "istio.yaml"}]
        ),
    }


def _platform_roles(choices: Choices) -> list[Json]:
    """The platform gathers them into the roles of a profile's owner and contributors."""
    editing = manifests.for_users(choices, roles.SUBMIT, *READ, *WRITE)
    granted = {"admin": editing, "edit": editing, "view": manifests.for_users(choices, roles.VIEW, *READ)}
    made = {level: manifests.cluster_role(f"kubeflow-{NAME}-{level}", each) for level, each in granted.items()}
    for level, role in made.items():
        role["metadata"]["labels"][f"rbac.authorization.kubeflow.org/aggregate-to-kubeflow-{level}"] = "true"
    return list(made.values())


def _platform_network() -> Json:
    """The platform's own policies shut its namespace to the API server."""
    ports = [{"protocol": "TCP", "port": port} for port in (WEBHOOK_PORT, VISIBILITY_PORT, METRICS_PORT)]
    spec = {"podSelector": {"matchLabels": POD_LABELS}, "policyTypes": ["Ingress"], "ingress": [{"ports": ports}]}
    return manifests.manifest("networking.k8s.io/v1", "NetworkPolicy", NAME, spec=spec)


# Helm

_HELPERS = """\
{{- define "roadstead.config" -}}
{{- merge (deepCopy .Values.config) (dict "apiVersion" "%s" "kind" "%s") | toYaml }}
{{- end }}

{{/* The mode of a kind, given the root, its name and its default. YAML reads a bare off as false. */}}
{{- define "roadstead.mode" -}}
{{- $said := dig "roadstead" "kinds" (index . 1) (index . 2) (index . 0).Values.config }}
{{- $mode := $said | toString | replace "false" "off" }}
{{- if not (has $mode (list "queue-only" "off" (index . 2))) }}
{{- fail (printf "config.roadstead.kinds.%%s cannot be %%s; use %%s" (index . 1) $mode (list (index . 2) "queue-only" "off" | uniq | join ", ")) }}
{{- end }}
{{- $mode }}
{{- end }}
"""  # noqa: E501

_VALUES = """\
# The operator's image, built from the Dockerfile.
image: {image}
imagePullSecrets: []
replicas: {replicas}
{resources}nodeSelector: {{}}
tolerations: []
priorityClassName: ""

# The operator's configuration, without apiVersion and kind. Its ports and probe paths must stay as they are.
# roadstead.kinds also decides which CRDs are installed, and what the operator may do.
config: {{}}

# Further rules for the operator's ClusterRole, as custom kinds, plug-ins and AppWrapper's extra kinds need.
extraRules: []
"""
_PLACEMENT = "imagePullSecrets", "nodeSelector", "tolerations", "priorityClassName"
_NAMESPACE = "helm-release-namespace"


class _HelmChoices(Choices):
    """A string that is all in double braces is written into the template as it is."""

    replicas = "{{ .Values.replicas }}"
    resources = "{{ toJson .Values.resources }}"
    placement = {name: f"{{{{ toJson .Values.{name} }}}}" for name in _PLACEMENT}
    extra_rules = ["{{- range .Values.extraRules }}", "{{ toJson . }}", "{{- end }}"]

    def __init__(self) -> None:
        super().__init__(make_plan(namespace=_NAMESPACE))
        self.ports["visibility"] = VISIBILITY_PORT
        self.image = "{{ toJson .Values.image }}"
        self.config = '{{ include "roadstead.config" . | toJson }}'
        self.config_digest = '{{ include "roadstead.config" . | sha256sum | quote }}'

    def each(self, items: Callable[[Family, Mode], Iterable[Any]]) -> list[Any]:
        found = []
        for family in self.plan.families:
            managed, queued = list(items(family, family.default)), list(items(family, "queue-only"))
            if managed == queued:
                found += _when(f'ne {_mode(family)} "off"', queued)
            else:
                found += _when(f'eq {_mode(family)} "manage"', managed)
                found += _when(f'eq {_mode(family)} "queue-only"', queued)
        return found

    def rules(self, base: set[Right], more: Callable[[Family, Mode], set[Right]]) -> list[Any]:
        return [*rules(base), *self.each(lambda family, mode: rules(more(family, mode) - base))]

    def with_visibility(self, items: list[Any]) -> list[Any]:
        return _when('kindIs "map" .Values.config.visibilityServer', items)


def _mode(family: Family) -> str:
    return f'(include "roadstead.mode" (list $ "{family.name}" "{family.default}"))'


def _when(condition: str, items: list[Any]) -> list[Any]:
    return [f"{{{{- if {condition} }}}}", *items, "{{- end }}"] if items else []


def _template(documents: list[Any]) -> str:
    text = "".join(f"{each}\n" if isinstance(each, str) else f"---\n{as_yaml([each])}" for each in documents)
    text = re.sub(r"(?m)^( *)- '(\{\{- .* \}\})'$", r"\1\2", text)
    text = re.sub(r"(?m)'(\{\{ .* \}\})'$", r"\1", text)
    return f"{{{{- /* {_NOTICE} */}}}}\n" + text.replace(_NAMESPACE, "{{ .Release.Namespace | quote }}")


def _checks(plan: Plan) -> list[str]:
    """What the operator would only find when it starts. A plug-in's kind cannot be known, but needs `extraRules`."""
    known, ports = " ".join(f'"{each.name}"' for each in plan.families), Choices(plan).ports
    fixed = {
        "namespace": ".Release.Namespace",
        "webhook.port": f'"{WEBHOOK_PORT}"',
        "visibilityServer.bindPort": f'"{VISIBILITY_PORT}"',
        "metrics.bindAddress": f'":{ports["metrics"]}"',
        "health.healthProbeBindAddress": f'":{ports["health"]}"',
    }
    lines = [
        '{{- range $name, $_ := dig "roadstead" "kinds" (dict) .Values.config }}',
        f"{{{{- if not (or (has $name (list {known})) $.Values.extraRules) }}}}",
        '{{- fail (printf "config.roadstead.kinds.%s is not a kind; one of your own needs extraRules" $name) }}',
        *["{{- end }}"] * 2,
    ]
    for path, value in fixed.items():
        said = f"dig {' '.join(map(json.dumps, path.split('.')))} {value} .Values.config"
        refusal = f'{{{{- fail (printf "config.{path} can only be %s in this chart" {value}) }}}}'
        lines += _when(f"ne ({said} | toString) {value}", [refusal])
    return lines


def _chart(plan: Plan) -> dict[str, str]:
    choices = _HelmChoices()
    definitions: dict[str, list[Any]] = _definitions(plan, _NAMESPACE)
    for each in (crd for crds in definitions.values() for crd in crds):
        each["metadata"]["annotations"] = {"helm.sh/resource-policy": "keep"}  # To delete one deletes all its objects.
    for family in plan.managed:
        definitions[family.name] = _when(f'eq {_mode(family)} "manage"', definitions[family.name])
    templates: dict[str, list[Any]] = {
        "checks": _checks(plan),
        "webhooks": manifests.gates(choices),
        "roles": manifests.access(choices),
        "operator": manifests.operator(choices),
        **{f"crds/{name}": crds for name, crds in definitions.items()},
    }
    about = {"apiVersion": "v2", "name": NAME, "description": "Queues and runs AI workloads on Kubernetes"}
    resources = as_yaml([{"resources": Choices.resources}])
    values = _VALUES.format(image=plan.image, replicas=Choices.replicas, resources=resources)
    return {f"templates/{name}.yaml": _template(objects) for name, objects in templates.items()} | {
        "templates/_helpers.tpl": f"{{{{- /* {_NOTICE} */}}}}\n{_HELPERS % (API_VERSION, KIND)}",
        "Chart.yaml": f"# {_NOTICE}\n{as_yaml([about | {'version': VERSION, 'appVersion': VERSION}])}",
        "values.yaml": f"# {_NOTICE}\n\n{values}",
    }


if __name__ == "__main__":
    written = files()
    for folder in FOLDERS:
        shutil.rmtree(HERE / folder, ignore_errors=True)
    for name, text in written.items():
        (HERE / name).parent.mkdir(parents=True, exist_ok=True)
        (HERE / name).write_text(text)
