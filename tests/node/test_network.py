import http.client
import re

import pytest

from tests.support.laptop import shell
from tests.support.waiting import eventually

SERVE = "mkdir /tmp/www; cd /tmp/www; hostname > index.html; exec python -m http.server 8000"
READY = {"readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 1}}
GET = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1], timeout=10).read().decode(), end='')"


def server(team, name):
    main = shell(SERVE, ports=[{"name": "web", "containerPort": 8000}], **READY)
    return team.pod(name, main, labels={"app": "web"}, hostname=name, subdomain="peers")


def service(team, name, **spec):
    ports = [{"name": "http", "port": 80, "targetPort": "web"}]
    return team.create("Service", name, spec={"selector": {"app": "web"}, "ports": ports} | spec)


@pytest.fixture
def python(team):
    """Runs a program in a pod, and gives its output and errors."""
    team.ready(team.pod("client", "exec sleep 600"))

    def run(program, *arguments):
        result = team.attempt("exec", "client", "--", "python", "-c", program, *arguments)
        return result.stdout + result.stderr

    return run


def test_pods_share_a_port_and_are_found_by_name_and_through_a_service(team, python):
    service(team, "peers", clusterIP="None")
    address = service(team, "web")["spec"]["clusterIP"]
    service(team, "alias", type="ExternalName", externalName=f"b.peers.{team.namespace}.svc.cluster.local")
    assert "Connection refused" in python(GET, f"http://{address}")
    pods = [team.ready(each) for each in [server(team, name) for name in "ab"]]
    for url, name in [("a.peers:8000", "a"), (f"b.peers.{team.namespace}.svc:8000", "b"), ("alias:8000", "b")]:
        eventually(lambda url=url, name=name: python(GET, f"http://{url}") == f"{name}\n")
    seen = set()
    eventually(lambda: seen.add(python(GET, "http://web")) or {"a\n", "b\n"} <= seen)

    addresses = [each["status"]["podIP"] for each in pods]
    lookup = "import socket, sys; print(*sorted(socket.gethostbyname_ex(sys.argv[1])[2]))"
    assert python(lookup, "peers").split() == sorted(addresses)
    assert python(lookup, f"{addresses[0].replace('.', '-')}.{team.namespace}.pod") == f"{addresses[0]}\n"
    reverse = python("import socket, sys; print(socket.gethostbyaddr(sys.argv[1])[0])", addresses[0])
    assert reverse == f"a.peers.{team.namespace}.svc.cluster.local\n"


def test_a_pod_that_is_not_ready_has_a_name_only_where_that_is_published(team, python):
    service(team, "strict", clusterIP="None")
    service(team, "peers", clusterIP="None", publishNotReadyAddresses=True)
    main = shell("exec sleep 600", ports=[{"name": "web", "containerPort": 8000}], **READY)
    pod = team.in_phase(team.pod("late", main, labels={"app": "web"}, hostname="late", subdomain="peers"), "Running")
    lookup = "import socket, sys; print(socket.gethostbyname(sys.argv[1]))"
    eventually(lambda: python(lookup, "late.peers") == f"{pod['status']['podIP']}\n")
    assert "gaierror" in python(lookup, "strict")


def test_a_pod_reaches_the_api_server_as_its_service_account(team, python):
    program = """
import json, pathlib, ssl, urllib.request as web
account = pathlib.Path("/var/run/secrets/kubernetes.io/serviceaccount")
headers = {"Authorization": "Bearer " + (account / "token").read_text(), "Content-Type": "application/json"}
request = web.Request("https://kubernetes.default/apis/authentication.k8s.io/v1/selfsubjectreviews", b"{}", headers)
answer = web.urlopen(request, context=ssl.create_default_context(cafile=account / "ca.crt"))
user = json.load(answer)["status"]["userInfo"]
print(user["username"], *user["extra"]["authentication.kubernetes.io/pod-name"])
"""
    assert python(program) == f"system:serviceaccount:{team.namespace}:default client\n"


def test_there_is_no_route_out(python):
    routes = python("print(*(line.split()[1] for line in list(open('/proc/net/route'))[1:]))").split()
    assert sorted(routes) == ["0000600A", "0000F40A"]  # Services and pods
    assert python("import os; print(*sorted(os.listdir('/sys/class/net')))").split()[-2:] == ["eth0", "lo"]
    assert "gaierror" in python("import socket; socket.gethostbyname('host.roadstead.internal')")


def test_an_ingress_under_localhost_is_reached_from_this_machine(team, shared_laptop):
    port, host = int(re.search(r"localhost:(\d+)", shared_laptop.welcome)[1]), f"{team.namespace}.localhost"

    def get(name):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        connection.request("GET", "/", headers={"Host": f"{name}:{port}"})
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    paths = [{"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "web", "port": {"name": "http"}}}}]
    rules = [{"host": each, "http": {"paths": paths}} for each in (host, "example.com")]
    ingress = team.create("Ingress", "web", spec={"rules": rules})
    team.until(ingress, lambda latest: latest["status"]["loadBalancer"].get("ingress"))
    assert get(host) == (503, f"Cannot reach the Service {team.namespace}/web: it does not exist.\n")
    service(team, "web")
    server(team, "a")
    eventually(lambda: get(host) == (200, "a\n"))
    assert get("example.com")[0] == get("other.localhost")[0] == 404
