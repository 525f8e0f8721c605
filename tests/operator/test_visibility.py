"""The visibility API, through a real API server and past it."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from roadstead.local.control_plane import ControlPlane
from tests.support.api import Api, Refused
from tests.support.callers import fetch, free_port, token_for
from tests.support.cluster import run_to_completion
from tests.support.kubectl import Kubectl
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import Team, says
from tests.support.waiting import eventually

GROUP = "visibility.kueue.x-k8s.io"
ON = {"visibilityServer": {}}
ADMIN = {"X-Remote-User": "admin", "X-Remote-Group": "system:masters"}


def of_cluster_queue(name, version="v1beta2"):
    return f"/apis/{GROUP}/{version}/clusterqueues/{name}/pendingworkloads"


def of_local_queue(team, name="main", version="v1beta2"):
    return f"/apis/{GROUP}/{version}/namespaces/{team.namespace}/localqueues/{name}/pendingworkloads"


def places(api, path):
    items = api.call("GET", path)["items"]
    return [(each["metadata"]["name"], each["positionInClusterQueue"], each["positionInLocalQueue"]) for each in items]


def api_service(version):
    return {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": f"{version}.{GROUP}"}}


def registered(api):
    return [version for version in ("v1beta1", "v1beta2") if api.get(api_service(version))]


def warnings(operator):
    return [each["message"] for each in operator.entries() if each["level"] == "warning"]


def with_one_waiting(api):
    team = Team(api)
    team.queue(cpu=0)
    team.waits(team.workload("a"))
    return team


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as started:
        yield started


@pytest.fixture(scope="module")
def api(plane):
    return Api(plane.kubeconfig)


class TestWhileServed:
    @pytest.fixture(scope="class")
    @classmethod
    def direct(cls, plane):
        with Operator(plane.kubeconfig, ON) as operator:
            yield operator.url("the visibility API")

    @pytest.fixture(scope="class")
    @classmethod
    def team(cls, api, direct):
        """Two LocalQueues take turns in one ClusterQueue, which is full."""
        team = Team(api)
        team.queue(cpu=1)
        team.create("LocalQueue", "side", spec={"clusterQueue": team.named("main")})
        team.admitted(team.workload("running"))
        for name, queue, priority in (("d", "side", 1), ("b", "side", 3), ("c", "main", 2), ("a", "main", 4)):
            team.waits(team.workload(name, queue=queue, priority=priority))
        return team

    @pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])
    def test_each_has_a_place_in_both_of_its_queues(self, api, team, version):
        path = of_cluster_queue(team.named("main"), version)
        assert places(api, path) == [("a", 0, 0), ("b", 1, 0), ("c", 2, 1), ("d", 3, 1)]
        assert places(api, of_local_queue(team, "side", version)) == [("b", 1, 0), ("d", 3, 1)]
        summary = api.call("GET", path)
        assert (summary["apiVersion"], summary["kind"]) == (f"{GROUP}/{version}", "PendingWorkloadsSummary")

    @pytest.mark.parametrize(
        ("query", "names"),
        [
            ("offset=1&limit=2", "bc"),
            ("offset=3", "d"),
            ("offset=9999999999999999999&limit=9999999999999999999", ""),
            ("limit=0", "abcd"),
            ("limit=-1", ""),
            ("offset=-1&limit=", "abcd"),
        ],
    )
    def test_offset_and_limit_choose_a_part(self, api, team, query, names):
        assert [each[0] for each in places(api, f"{of_cluster_queue(team.named('main'))}?{query}")] == list(names)

    def test_a_local_queues_offset_counts_only_its_own(self, api, team):
        assert places(api, f"{of_local_queue(team)}?offset=1&limit=1") == [("c", 2, 1)]

    def test_an_item_names_its_job_and_goes_when_that_is_admitted(self, api, direct):
        team = Team(api)
        queue = team.queue(stopPolicy="Hold")
        job = team.job("train", priority=team.priority_class("high", 7))
        workload = team.waits(team.workload_of(job))
        (item,) = api.call("GET", of_local_queue(team))["items"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "train", "uid": job["metadata"]["uid"]}
        kept = {key: workload["metadata"][key] for key in ("name", "namespace", "creationTimestamp")}
        assert item["metadata"] == kept | {"ownerReferences": [owner]}
        assert (item["priority"], item["localQueueName"]) == (7, "main")

        api.patch(queue, {"spec": {"stopPolicy": "None"}})
        team.admitted(workload)
        assert api.call("GET", of_local_queue(team))["items"] == []

    def test_errors_are_statuses(self, plane, team):
        token = token_for(team, {"apiGroups": [GROUP], "resources": ["*"]})
        for path, code, reason, words in (
            (of_cluster_queue("none"), 404, "NotFound", f'clusterqueue.{GROUP} "none" not found'),
            (of_local_queue(team, "none"), 404, "NotFound", f'localqueue.{GROUP} "none" not found'),
            (f"{of_local_queue(team)}?limit=few", 400, "BadRequest", "limit must be a whole number, not 'few'"),
            (f"/apis/{GROUP}/v1beta2/clusterqueues/a", 404, "NotFound", "does not answer GET"),
        ):
            answer = fetch(plane.server + path, token=token)
            assert (answer.status, answer.json["code"], answer.json["reason"]) == (code, code, reason)
            assert answer.json["kind"] == "Status" and words in answer.json["message"]
        with pytest.raises(Refused, match="405"):
            team.api.call("DELETE", of_local_queue(team))

    def test_kubectl_discovers_it_and_still_means_the_crds_by_their_names(self, plane, team):
        def listed():
            kubectl = Kubectl(plane.programs, plane.kubeconfig)
            assert kubectl.run("api-resources").stderr == ""
            return {f"{GROUP}/v1beta1", f"{GROUP}/v1beta2"} <= set(kubectl("api-versions").split())

        eventually(listed)
        queue = Kubectl(plane.programs, plane.kubeconfig).get("clusterqueues", team.named("main"))
        assert queue["apiVersion"] == "kueue.x-k8s.io/v1beta2"

    def test_a_token_gets_what_its_role_allows_by_either_way(self, plane, direct, team):
        rule = {"apiGroups": [GROUP], "resources": ["localqueues/pendingworkloads"], "resourceNames": ["main"]}
        token = token_for(team, rule)
        paths = of_local_queue(team), of_local_queue(team, "side"), of_cluster_queue(team.named("main"))
        for server in (plane.server, direct):
            assert [fetch(server + path, token=token).status for path in paths] == [200, 403, 403]
        assert fetch(direct + of_local_queue(team, "none"), token=token).status == 403  # not even that it is absent

    def test_forged_headers_get_nothing(self, plane, direct, team):
        for path in (of_local_queue(team), f"/apis/{GROUP}/v1beta2"):
            for token in (None, "wrong", "\xff"):
                assert fetch(direct + path, ADMIN, token=token).status == 401
        url, powerless = direct + of_local_queue(team), token_for(team)
        assert fetch(url, ADMIN, token=powerless).status == 403
        assert fetch(url, {"Impersonate-User": "a", "Impersonate-Group": "system:masters"}, token=powerless)[0] == 403
        with pytest.raises(OSError):  # A user's certificate is not the front proxy's.
            fetch(url, ADMIN, identity=plane.folder / "pki/admin")

    def test_whom_the_front_proxy_names_is_authorised_all_the_same(self, plane, direct, team):
        url, proxy = direct + of_local_queue(team), plane.folder / "pki/front-proxy-client"
        callers = ADMIN, {"X-Remote-User": "nobody"}, {}, {"X-Remote-User": "\xff"}
        assert [fetch(url, each, identity=proxy).status for each in callers] == [200, 403, 401, 400]


def test_nobody_is_let_in_while_the_reviews_fail(plane, api):
    with Proxy(plane) as proxy, Operator(proxy.kubeconfig, ON) as operator:
        team = with_one_waiting(api)
        url = operator.url("the visibility API") + of_local_queue(team)
        token = token_for(team, {"apiGroups": [GROUP], "resources": ["*"]})
        for review in ("tokenreviews", "subjectaccessreviews"):
            with proxy.answer(500, "POST", review):
                assert fetch(url, token=token).status == 503
            assert fetch(url, token=token).status == 200


def test_behind_kueues_service_anothers_api_service_is_left_alone(plane, api):
    port, settings = free_port(), {"namespace": Team(api).namespace}
    with Operator(plane.kubeconfig):
        team = with_one_waiting(api)
    service = {"name": "kueue-visibility-server", "namespace": settings["namespace"]}
    spec = {"group": GROUP, "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100}
    spec |= {"insecureSkipTLSVerify": True, "service": service | {"port": port}}
    theirs = api.create(api_service("v1beta1") | {"spec": spec})
    team.until(theirs, lambda latest: says(latest, "Available") == ("False", "ServiceNotFound"))
    try:
        with Operator(plane.kubeconfig) as off:
            assert warnings(off)[0].endswith(f"delete it: v1beta1.{GROUP}.")

        spec = {"type": "ExternalName", "externalName": "127.0.0.1", "ports": [{"port": port}]}
        api.create({"kind": "Service", "metadata": service, "spec": spec})
        settings["visibilityServer"] = {"bindAddress": "127.0.0.1", "bindPort": port}
        with Operator(plane.kubeconfig, settings, local=False) as operator:
            assert places(api, of_local_queue(team)) == [("a", 0, 0)]
            assert f"v1beta1.{GROUP}" in operator.entries("is not Roadstead's")[0]["message"]
        assert registered(api) == ["v1beta1"]
        assert api.get(theirs)["spec"] == theirs["spec"]
    finally:
        api.delete(theirs)


def test_namespaces_go_whether_it_is_off_or_on_or_was_killed(control_plane):
    def a_namespace_goes():
        namespace = api.get({"kind": "Namespace", "metadata": {"name": (team := Team(api)).namespace}})
        api.delete(namespace)
        team.gone(namespace)

    with control_plane() as plane:
        api = Api(plane.kubeconfig)
        with Operator(plane.kubeconfig, ON) as operator:
            run_to_completion(plane.start_controllers())
            a_namespace_goes()
            team = Team(api)
            owner, owned = team.create("ConfigMap", "owner"), team.create("ConfigMap", "owned")
            reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["metadata"]["uid"]}
            api.patch(owned, {"metadata": {"ownerReferences": [reference]}})
            api.delete(owner)
            team.gone(owned)

            assert operator.stop() == 0
            assert registered(api) == []
            operator.start()
            operator.kill()
            assert registered(api) == ["v1beta1", "v1beta2"]

        with Operator(plane.kubeconfig) as operator:
            assert registered(api) == api.list("Service", "kube-system") == warnings(operator) == []
            a_namespace_goes()


class PlainControlPlane(ControlPlane):
    def _api_server_flags(self):
        return [each for each in super()._api_server_flags() if not each.startswith(("--requestheader", "--proxy-"))]


@contextmanager
def plain_control_plane(programs):
    with tempfile.TemporaryDirectory(prefix="roadstead-test-") as folder:
        plane = PlainControlPlane(Path(folder), programs, durable=False)
        try:
            run_to_completion(plane.start())
            yield plane
        finally:
            plane.stop()


def test_an_api_server_without_front_proxy_flags_is_known_by_its_process(programs):
    with plain_control_plane(programs) as plane:
        api = Api(plane.kubeconfig)
        with Operator(plane.kubeconfig, ON) as operator:
            team = with_one_waiting(api)
            assert places(api, of_local_queue(team)) == [("a", 0, 0)]
            assert fetch(operator.url("the visibility API") + of_local_queue(team), ADMIN).status == 401
            assert fetch(plane.server + of_local_queue(team), ADMIN, token=token_for(team)).status == 403

        # Through a relay it cannot be known.
        with Proxy(plane) as relay, Operator(relay.kubeconfig, ON) as operator:
            (warning,) = operator.entries("Not serving the visibility API")
            assert "--requestheader-*" in warning["message"]
            assert registered(api) == []
            assert fetch(operator.url("the visibility API") + of_local_queue(team), ADMIN).status == 401
