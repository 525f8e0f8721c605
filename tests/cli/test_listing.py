"""`roadstead queues` and `roadstead jobs`, on one cluster whose jobs stay as they are."""

import json
import re
from datetime import datetime

import pytest
import yaml

from tests.cli.commands import Roadstead
from tests.cli.manifests import GPU, cluster_queue, job, kueue, local_queue, template
from tests.support.kubectl import Kubectl
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def roadstead(programs, tmp_path_factory):
    command = Roadstead(tmp_path_factory.mktemp("listing"))
    command("up", "--detach")
    try:
        populate(Kubectl(programs, command.kubeconfig))
        yield command
    finally:
        command("down")


@pytest.fixture(scope="module")
def kubectl(programs, roadstead):
    return Kubectl(programs, roadstead.kubeconfig)


def populate(kubectl):
    for namespace in ("red", "blue"):
        kubectl("create", "namespace", namespace)
    kubectl.apply(
        kueue("ResourceFlavor", "h100"),
        kueue("WorkloadPriorityClass", "high", value=100),
        cluster_queue("red", "h100", 8, cohortName="lab"),
        cluster_queue("blue", "h100", 8, cohortName="lab"),
        cluster_queue("broken", "tpu", 4),
        local_queue("red", "main", "red"),
        local_queue("blue", "main", "blue"),
        local_queue("blue", "stray", "nowhere"),
    )
    foreign = kueue("Workload", "foreign", "blue", spec={"queueName": "stray", "podSets": [{"template": template(2)}]})
    kubectl.apply(
        job("red", "borrower", "main", gpus=6, pods=2, priority_class="high"),
        job("red", "huge", "main", gpus=8, pods=3),
        job("red", "classless", "main", pods=2, priority_class="urgent"),
        job("red", "free", None),
        job("blue", "done", "main", runtime="0"),
        job("blue", "lost", "mian"),
        foreign,
    )

    def settled():
        workloads = kubectl.get("workloads", "--all-namespaces")["items"]
        conditions = [
            each["type"] for workload in workloads for each in workload.get("status", {}).get("conditions", ())
        ]
        assert (conditions.count("QuotaReserved"), conditions.count("Finished")) == (5, 1)
        queues = kubectl.get("clusterqueues,localqueues", "--all-namespaces")["items"]
        counts = [
            [each.get("status", {}).get(f"{which}Workloads") for which in ("pending", "admitted")] for each in queues
        ]
        assert counts == [[0, 0], [0, 0], [1, 1], [0, 0], [1, 0], [1, 1]]
        return kubectl.get("events", "-n=red", "--field-selector=type=Warning,involvedObject.name=classless")["items"]

    eventually(settled, timeout=60)


def member_of_red(roadstead, kubectl, user, resources):
    """A kubeconfig whose user may read these resources in the namespace red, and nothing else."""
    kubectl("create", "role", user, "-n=red", "--verb=get,list", f"--resource={resources}")
    kubectl("create", "rolebinding", user, "-n=red", f"--role={user}", f"--user={user}")
    eventually(lambda: kubectl.run("auth", "can-i", "list", "workloads", "-n=red", f"--as={user}").returncode == 0)
    config = yaml.safe_load(roadstead.kubeconfig.read_text())
    config["users"][0]["user"]["as"] = user
    config["contexts"][0]["context"]["namespace"] = "red"
    path = roadstead.home / f"{user}.kubeconfig"
    path.write_text(json.dumps(config))
    return f"--kubeconfig={path}"


def rows(table):
    return [re.split(" {2,}", line.strip()) for line in table.splitlines()]


def names(items):
    return sorted(each["name"] for each in items)


def test_queues_as_a_table(roadstead):
    shared, local = map(rows, roadstead("queues").split("\n\n"))
    heads, lab, _, blue, _, red, red_cpu, broken, _, key = shared
    assert " ".join(heads) == "CLUSTER QUEUE STATE PENDING ADMITTED FLAVOR RESOURCE USED/NOMINAL BORROWED LENT WHY"
    assert lab == ["lab", "Cohort", "1", "1", "h100", GPU, "12/16", "█████████···", "0", "0"]
    assert blue == ["├─ blue", "Active", "0", "0", "h100", GPU, "0/8", "░░░░░░······", "0", "4"]
    assert red == ["└─ red", "Active", "1", "1", "h100", GPU, "12/8", "████████▓▓▓▓", "4", "0"]
    assert red_cpu == ["h100", "cpu", "1/10", "█···········", "0", "0"]
    assert key == ["█ used", "░ lent", "· idle", "▓ borrowed"]
    assert broken[:2] == ["broken", "Inactive"]
    assert "tpu" in broken[-1]
    assert local[2][:4] == ["blue", "stray", "nowhere", "Inactive"]
    assert local[3] == ["red", "main", "red", "Active", "1", "1", f"h100: {GPU}=12,cpu=1"]


def test_queues_of_one_namespace_as_json(roadstead):
    status = {"state": "Active", "message": None, "pending": 1, "admitted": 1}
    gpus, cpus = {"flavor": "h100", "resource": GPU, "used": "12"}, {"flavor": "h100", "resource": "cpu", "used": "1"}
    quotas = [gpus | {"nominal": "8", "borrowed": "4"}, cpus | {"nominal": "10", "borrowed": "0"}]
    quotas = [each | {"lent": "0"} for each in quotas]
    whole = [quotas[0] | {"nominal": "16", "borrowed": "0"}, quotas[1] | {"nominal": "20"}]
    assert json.loads(roadstead("queues", "-n", "red", "-o", "json")) == {
        "cohorts": [{"name": "lab", "parent": None, "pending": 1, "admitted": 1, "resources": whole}],
        "clusterQueues": [{"name": "red", "cohort": "lab", **status, "resources": quotas}],
        "localQueues": [
            {"namespace": "red", "name": "main", "clusterQueue": "red", **status, "resources": [gpus, cpus]}
        ],
    }


def test_jobs_as_a_table(roadstead):
    heads, *listed = rows(roadstead("jobs", "-n", "red"))
    borrower, classless, huge = sorted(listed)
    assert heads == ["JOB", "QUEUE", "PRIORITY", "STATE", "RESOURCES", "FLAVOR", "AGE", "WHY"]
    assert borrower[:-1] == ["job/borrower", "main", "100", "Admitted", f"cpu=1,{GPU}=12", "h100"]
    assert huge[:6] == ["job/huge", "main", "0", "Pending", f"cpu=1500m,{GPU}=24", "-"]
    assert f"insufficient quota for {GPU}" in huge[-1]
    assert classless[:6] == ["job/classless", "main", "-", "Pending", f"cpu=1,{GPU}=2", "-"]


def test_jobs_of_all_namespaces_as_json(roadstead, kubectl):
    jobs = {each["name"]: each for each in json.loads(roadstead("jobs", "-A", "-o", "json"))["jobs"]}
    assert {name: (each["kind"], each["state"]) for name, each in jobs.items()} == {
        "borrower": ("Job", "Admitted"),
        "huge": ("Job", "Pending"),
        "classless": ("Job", "Pending"),
        "done": ("Job", "Succeeded"),
        "lost": ("Job", "Pending"),
        "foreign": ("Workload", "Pending"),
    }
    assert "mian" in jobs["lost"]["message"]
    borrower = jobs["borrower"]
    assert kubectl.get("workload", "-n=red", borrower.pop("workload"))["spec"]["priority"] == 100
    assert datetime.fromisoformat(borrower.pop("created")).tzinfo
    assert borrower == {
        "namespace": "red",
        "kind": "Job",
        "name": "borrower",
        "queue": "main",
        "priority": 100,
        "state": "Admitted",
        "message": None,
        "resources": {"cpu": "1", GPU: "12"},
        "flavors": {"cpu": "h100", GPU: "h100"},
        "cluster": None,
    }


def test_a_job_without_a_workload_is_explained_by_its_latest_warning(roadstead, kubectl):
    def classless():
        listed = json.loads(roadstead("jobs", "-n=red", "-o=json"))["jobs"]
        return next(each for each in listed if each["name"] == "classless")

    (warning,) = kubectl.get("events", "-n=red", "--field-selector=type=Warning,involvedObject.name=classless")["items"]
    assert "urgent" in warning["message"]
    assert (classless()["workload"], classless()["message"]) == (None, warning["message"])

    for name, year, change in (("newer", 2098, {}), ("older", 2001, {}), ("namesake", 2099, {"uid": "another"})):
        kubectl.apply(
            warning
            | {"metadata": {"namespace": "red", "name": name}, "involvedObject": warning["involvedObject"] | change}
            | {"lastTimestamp": f"{year}-01-01T00:00:00Z", "message": f"{name} [red]\x1b[2J\nnews"}
        )
    assert classless()["message"] == "newer [red]\x1b[2J\nnews"
    assert r"newer [red]\x1b[2J news" in roadstead("jobs", "-n=red")


def test_on_a_narrow_terminal_the_reason_goes_under_its_row(roadstead):
    with roadstead.on_terminal("jobs", "-n=red") as (process, drawn):
        assert process.wait() == 0
    lines = re.sub(r"\x1b\[[\d;]*m", "", drawn.decode()).splitlines()
    row = next(number for number, line in enumerate(lines) if line.startswith("job/huge"))
    assert lines[row + 1].startswith("    ")
    assert "insufficient quota" in lines[row + 1]
    assert max(len(line) for line in lines if line.startswith(" ")) <= 80


def test_an_empty_result_is_said_aside_and_is_still_json(roadstead):
    result = roadstead.run("jobs")
    assert (result.stdout, result.stderr) == ("", "There are no queued jobs in the namespace default.\n")
    assert json.loads(roadstead("jobs", "-o=json")) == {"jobs": []}
    assert json.loads(roadstead("queues", "-n=default", "-o=json")) == {
        "cohorts": [],
        "clusterQueues": [],
        "localQueues": [],
    }


def test_a_user_confined_to_one_namespace_sees_its_queues_and_jobs(roadstead, kubectl):
    user = member_of_red(roadstead, kubectl, "ada", "localqueues,workloads,jobs")
    result = roadstead.run("queues", user)
    assert rows(result.stdout)[1:] == [["red", "main", "red", "Active", "1", "1", f"h100: {GPU}=12,cpu=1"]]
    assert "You may not list ClusterQueues, so their quotas are not shown." in result.stderr

    result = roadstead.run("jobs", user, "-o=json")
    assert names(json.loads(result.stdout)["jobs"]) == ["borrower", "classless", "huge"]
    assert "check that the WorkloadPriorityClass urgent exists" in result.stdout
    assert result.stderr == "You may not list Events, so some reasons are not shown.\n"

    assert roadstead.refusal("jobs", user, "-A").startswith("You may not list Workloads in all namespaces;")
    assert roadstead.refusal("queues", user, "-n=blue").startswith(
        "You may not list LocalQueues in the namespace blue;"
    )


def test_workloads_alone_are_enough_to_list_jobs(roadstead, kubectl):
    user = member_of_red(roadstead, kubectl, "bob", "workloads")
    assert names(json.loads(roadstead("jobs", user, "-o=json"))["jobs"]) == ["borrower", "huge"]
