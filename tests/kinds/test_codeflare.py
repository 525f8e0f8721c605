"""What CodeFlare's features add to a RayCluster."""

import hashlib
import json

import pytest

from tests.kinds.lab import Submitting, environment, name_of, refusal
from tests.kinds.rays import R, cluster_spec, heads, workers
from tests.kinds.serving import uids
from tests.support.api import Api
from tests.support.confined import ConfinedOperator
from tests.support.kubectl import Kubectl
from tests.support.team import K, holds
from tests.support.waiting import eventually

BY_SDK = {"controller-tools.k8s.io": "1.0", f"{R}cluster": "ray"}


def hashed(name):
    return f"{name}-{hashlib.sha256(f'codeflare-raycluster-controller{name}'.encode()).hexdigest()[:8]}"


def signers(cluster):
    groups = cluster["spec"]["headGroupSpec"], *cluster["spec"].get("workerGroupSpecs", ())
    return [[each["name"] for each in group["template"]["spec"].get("initContainers", ())] for group in groups]


def hosts(team):
    return {name_of(each): each["spec"]["rules"][0]["host"] for each in team.api.list("Ingress", team.namespace)}


@pytest.mark.parametrize("groups", [0, 2])
@pytest.mark.parametrize("how", [[], ["--server-side"]], ids=["client", "server"])
def test_the_sdks_cluster_gets_tls_and_ingresses_and_can_be_applied_again(cluster, lab, how, groups):
    lab.queue()
    spec = cluster_spec(*(workers(f"g{n}") for n in range(groups)))
    metadata = {"name": "ray", "namespace": lab.namespace, "labels": BY_SDK | {f"{K}queue-name": "main"}}
    manifest = {
        "apiVersion": f"{R}v1",
        "kind": "RayCluster",
        "metadata": metadata,
        "spec": {k: v for k, v in spec.items() if v},
    }
    kubectl, text = Kubectl(cluster.programs, cluster.kubeconfig), json.dumps(manifest)
    kubectl("apply", *how, "--filename=-", input=text)
    pods, workload = lab.pods(1 + groups), lab.workload_of(lab.api.get(manifest))
    kubectl("apply", *how, "--filename=-", input=text)
    assert signers(lab.api.get(manifest)) == [["create-cert"]] * (1 + groups)
    lab.settled()
    assert (uids(lab.pods(1 + groups)), lab.api.get(workload)["metadata"]["uid"]) == (
        uids(pods),
        workload["metadata"]["uid"],
    )
    assert set(lab.child("Secret", hashed("ray-ca-secret"))["data"]) == {"ca.crt", "ca.key"}
    assert hosts(lab) == {
        f"{door}-ray": f"{door}-ray-{lab.namespace}.localhost" for door in ("ray-dashboard", "rayclient")
    }
    assert lab.names("NetworkPolicy") == []


def test_annotations_switch_each_feature_for_one_cluster(lab):
    annotations = {f"roadstead.dev/{name}": "true" for name in ("mtls", "network-policies")}
    spec = cluster_spec(enableInTreeAutoscaling=True)
    cluster = lab.submit("RayCluster", "own", spec, annotations=annotations)
    autoscaler = heads(lab)["spec"]["containers"][1]
    assert environment(autoscaler)["RAY_USE_TLS"] == "1"
    assert {"server-cert", "ray-logs"} <= {each["name"] for each in autoscaler["volumeMounts"]}
    lab.has("NetworkPolicy", hashed("own-head"), hashed("own-workers"))
    head = lab.child("NetworkPolicy", hashed("own-head"))
    assert all("from" in each for each in head["spec"]["ingress"])

    lab.api.patch(cluster, {"metadata": {"annotations": {"roadstead.dev/ingress": "true"}}})
    lab.until(head, lambda latest: [each["port"] for each in latest["spec"]["ingress"][-1]["ports"]] == [8265, 10001])
    lab.api.patch(cluster, {"metadata": {"annotations": None}})
    lab.has("NetworkPolicy")
    lab.has("Ingress")

    off = {"roadstead.dev/mtls": "false"}
    assert signers(lab.submit("RayCluster", "ray", cluster_spec(), labels=BY_SDK, annotations=off)) == [[]]
    lab.has("Ingress", "ray-dashboard-ray")


def test_the_config_map_covers_all_clusters_and_on_openshift_they_get_routes_and_oauth(control_plane):
    with control_plane() as plane, ConfinedOperator(plane) as operator:
        api = Api(plane.kubeconfig)
        team, other = Submitting(api), Submitting(api)
        for name in ("kueue-system", "b-c", "c"):
            api.create({"kind": "Namespace", "metadata": {"name": name}})
        team.namespace, other.namespace = "b-c", "c"
        settings = {"metadata": {"name": "codeflare-operator-config", "namespace": "kueue-system"}}
        stored = api.create(settings | {"kind": "ConfigMap", "data": {"any": "kuberay: [oops"}})
        eventually(lambda: operator.entries("Ignoring this version of the ConfigMap"))
        plain = team.submit("RayCluster", "plain", cluster_spec(), annotations={"roadstead.dev/mtls": "false"})
        assert signers(plain) == [["create-cert"]]
        team.has("NetworkPolicy", hashed("plain-head"), hashed("plain-workers"))
        api.delete(plain)
        api.patch(stored, {"data": {"any": "kuberay: {ingressDomain: apps.example.com}"}})

        version = {"name": "v1", "served": True, "storage": True}
        version["schema"] = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        routes = {"group": "route.openshift.io", "scope": "Namespaced", "names": {"kind": "Route", "plural": "routes"}}
        crd = {"kind": "CustomResourceDefinition", "metadata": {"name": "routes.route.openshift.io"}}
        team.until(
            api.create(crd | {"spec": routes | {"versions": [version]}}), lambda latest: holds(latest, "Established")
        )

        def guarded():
            made = team.submit("RayCluster", "a", cluster_spec(suspend=True))
            return (
                made
                if len(made["spec"]["headGroupSpec"]["template"]["spec"]["containers"]) == 2
                else not api.delete(made)
            )

        first, second = eventually(guarded), other.submit("RayCluster", "a-b", cluster_spec())
        assert first["spec"]["headGroupSpec"]["template"]["spec"]["serviceAccountName"] == hashed("a-oauth-proxy")
        route, client = (team.child("Route", f"{door}-a")["spec"] for door in ("ray-dashboard", "rayclient"))
        assert (route["to"]["name"], route["tls"]["termination"]) == (
            name_of(team.child("Service", hashed("a-oauth"))),
            "reencrypt",
        )
        assert (client["to"]["name"], client["tls"]["termination"]) == ("a-head-svc", "passthrough")
        assert route["host"].endswith(".apps.example.com")
        assert route["host"] != other.child("Route", "ray-dashboard-a-b")["spec"]["host"]
        team.child("ServiceAccount", hashed("a-oauth-proxy"))
        team.child("Secret", hashed("a-oauth-config"))
        open_door = cluster_spec() | {"headGroupSpec": cluster_spec()["headGroupSpec"] | {"enableIngress": True}}
        assert "past the OAuth proxy" in refusal(team.submit, "RayCluster", "open", open_door)

        def bound():
            found = api.list("ClusterRoleBinding", labelSelector="ray.openshift.ai/cluster-name")
            return sorted(each["subjects"][0]["namespace"] for each in found)

        eventually(lambda: bound() == ["b-c", "c"])
        api.delete(second)
        other.gone(second)
        assert bound() == ["b-c"]
