"""Small manifests of v1beta1, and a CRD to store them."""

from tests.support.team import template

CODEFLARE, IBM = "workload.codeflare.dev", "mcad.ibm.com"
MCAD_LABEL = "appwrapper.mcad.ibm.com"


def job(name="train", pods=1, cpu=1, **metadata):
    spec = {"parallelism": pods, "completions": pods, "template": template(cpu)}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, **metadata}, "spec": spec}


def wrapper(name="train", *templates, group=CODEFLARE, item=None, metadata=None, **spec):
    items = [{"generictemplate": each, **(item or {})} for each in templates or [job(name)]]
    return {
        "apiVersion": f"{group}/v1beta1",
        "kind": "AppWrapper",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {"resources": {"GenericItems": items}, **spec},
    }


def definition(group=CODEFLARE):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1beta1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    names = {"kind": "AppWrapper", "plural": "appwrappers"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"appwrappers.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    }
