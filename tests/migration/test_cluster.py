import json
import os
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.migration.old import CODEFLARE, IBM, definition, job, wrapper
from tests.migration.remains import RECORD, Site, in_state
from tests.support.api import Refused
from tests.support.operator import Operator
from tests.support.proxy import Proxy
from tests.support.team import K, holds
from tests.support.waiting import eventually

GATES = K + "admission-gated-by"
FINALIZED = {"finalizers": ["workload.codeflare.dev/finalizer_runner"]}
OLD, NEW = "/migrating/namespaces/.*/appwrappers", "/v1beta2/namespaces/.*/appwrappers"


@pytest.fixture(scope="module")
def plane(control_plane):
    with control_plane() as plane:
        yield plane


@pytest.fixture
def site(plane):
    """With no CRD for wrappers. A test leaves no wrapper with a finalizer."""
    site = Site(plane)
    for leftover in filter(site.api.get, (RECORD, definition(CODEFLARE), definition(IBM))):
        site.api.delete(leftover)
        eventually(lambda leftover=leftover: not site.api.get(leftover))
    return site


@pytest.fixture
def proxy(plane):
    with Proxy(plane) as proxy:
        yield proxy


@pytest.fixture
def migrate(proxy):
    return "migrate", f"--kubeconfig={proxy.kubeconfig}"


@contextmanager
def stopped_at(rule, roadstead, *arguments):
    """The command, while it waits for the request that `rule` holds. It is killed at the end of the block."""
    with roadstead.start(*arguments) as process:
        eventually(lambda: rule.hits or process.poll() is not None)
        assert rule.hits, process.communicate()
        yield process


def backed_up(path):
    return {each["metadata"]["name"]: each for each in json.loads(path.read_text())["items"]}


def changes(proxy):
    return proxy.requests("POST|PUT|PATCH|DELETE", when=lambda each: "selfsubject" not in each.path)


def test_nothing_is_changed_before_the_plan_can_be_carried_out_and_is_agreed(site, roadstead, migrate, proxy, tmp_path):
    site.install(CODEFLARE)
    misspelt = job()
    misspelt["spec"]["template"]["spec"]["containers"][0]["resource"] = {}
    old = site.store(in_state("Running", "busy"), wrapper("typo", misspelt))
    child = site.child(old["busy"])

    refused = roadstead.run(*migrate, "--yes")
    assert refused.returncode == 1
    assert f"cannot be converted ({site.namespace}/typo)" in refused.stderr
    assert "containers[0].resource: " in refused.stdout
    assert "its children are deleted: Job busy" in refused.stdout
    assert "nobody checks their creator's rights" in refused.stdout
    migrate = *migrate, "--leave-behind", "--force"
    assert "Back up the old CRD and its wrappers (2)" in roadstead(*migrate, "--dry-run", "--yes")
    assert "no terminal" in roadstead.refusal(*migrate)
    (taken := tmp_path / "taken.json").write_text("precious")
    assert "is not this migration's backup" in roadstead.refusal(*migrate, "--yes", f"--backup={taken}")
    assert taken.read_text() == "precious"

    def answer(word):
        ours, theirs = os.openpty()
        os.write(ours, word)
        command = [sys.executable, "-m", "roadstead", *migrate, f"--backup={tmp_path}/backup.json"]
        with os.fdopen(ours), os.fdopen(theirs) as terminal:
            return subprocess.run(command, stdin=terminal, capture_output=True, text=True)

    assert answer(b"\n").returncode == 1
    assert changes(proxy) == []

    agreed = answer(b"y\n")
    assert f"left behind, in the backup only: {site.namespace}/typo" in agreed.stdout, agreed.stderr
    assert (list(site.new()), site.api.get(child)) == (["busy"], None)
    assert backed_up(tmp_path / "backup.json")["typo"] == old["typo"]
    assert "nothing to migrate" in roadstead(*migrate)


def test_a_migration_that_is_killed_again_and_again_loses_nothing(
    site, roadstead, migrate, proxy, tmp_path, monkeypatch
):
    site.install(CODEFLARE, IBM)
    old = site.store(
        in_state("Running", "busy", status={"restarts": 2}, metadata=FINALIZED, priority=7),
        in_state("Completed", "done", metadata=FINALIZED),
        in_state("Pending", "elder", group=IBM, status={"numberOfRequeueings": 1}),
        wrapper("going", metadata=FINALIZED),
    )
    site.api.delete(old.pop("going"))
    running, logs = site.child(old["busy"], owned=False), site.child(old["done"])
    backup = tmp_path / "backup.json"

    monkeypatch.chdir(tmp_path)
    options = "--backup=backup.json", "--force", "--queue=main"
    for hold, method, path in [
        (proxy.hold_answer, "POST", "/configmaps"),
        (proxy.hold_answer, "PATCH", "/customresourcedefinitions/"),
        (proxy.hold, "DELETE", f"{OLD}/done"),
        (proxy.hold_answer, "DELETE", "/customresourcedefinitions/"),
        (proxy.hold_answer, "PATCH", "/customresourcedefinitions/"),
        (proxy.hold, "PATCH", f"{NEW}/done/status"),
        (proxy.hold, "PATCH", f"{NEW}/[a-z]+$"),
    ]:
        rule = hold(method, path, times=1)
        with stopped_at(rule, roadstead, *migrate, "--yes", *options):
            if rule.action == "hold answer":
                eventually(lambda rule=rule: rule.hits[0].status)
            if method == "DELETE":
                assert backed_up(backup).items() >= old.items()
            if path == f"{OLD}/done":
                assert "Another `roadstead migrate`" in roadstead.refusal(*migrate, "--yes")
        if path == f"{OLD}/done":
            moved = backup.rename(tmp_path / "moved")
            assert f"which it wrote to {backup}" in roadstead.refusal(*migrate, "--yes")
            moved.rename(backup)
        if path == f"{NEW}/done/status":  # A refusal that no plan can foresee holds the migration open.
            with proxy.answer(403, "GET", f"{NEW}/busy$"):
                assert f"could not be created ({site.namespace}/busy)" in roadstead.refusal(*migrate, "--yes")
        options = ()
        monkeypatch.chdir(roadstead.temporary)
    site.api.delete(site.new()["elder"])  # From here on it might have run, so it must not come back.

    assert "The migration is complete" in roadstead(*migrate, "--yes")

    busy, done = (new := site.new()).pop("busy"), new.pop("done")
    assert new == {}
    assert busy["spec"] == {"components": [{"template": job("busy")}], "suspend": True}
    assert busy["metadata"]["labels"] == {K + "queue-name": "main", K + "priority-class": "mcad-priority-7"}
    assert (busy["status"], busy["metadata"]["annotations"].get(GATES)) == ({"resettingCount": 2}, None)
    assert done["status"]["phase"] == "Succeeded"
    assert site.api.get({"kind": "WorkloadPriorityClass", "metadata": {"name": "mcad-priority-7"}})["value"] == 7
    assert (site.api.get(running), site.api.get(definition(IBM)), site.api.get(RECORD)) == (None, None, None)
    assert "ownerReferences" not in site.api.get(logs)["metadata"]
    assert [each.status for each in proxy.requests("POST", NEW)] == [201] * 3

    saved = backed_up(backup)
    assert saved.items() >= old.items()
    assert saved[f"appwrappers.{IBM}"]["spec"]["versions"] == definition(IBM)["spec"]["versions"]
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_what_happens_during_a_migration_is_not_lost(site, roadstead, migrate, proxy):
    site.install(CODEFLARE)
    early = site.store(wrapper("early"))["early"]

    freeze = proxy.hold("PATCH", "/customresourcedefinitions/", times=1)
    with stopped_at(freeze, roadstead, *migrate, "--yes") as process:
        site.api.patch(early, {"status": {"state": "Running"}}, "status")
        freeze.release()
        assert "pass --force, which deletes their children" in process.communicate()[1]
    assert (list(eventually(site.old)), site.api.get(RECORD)) == (["early"], None)

    site.api.patch(early, {"status": {"state": "Pending"}}, "status")
    freeze, removal = (proxy.hold(*each, times=1) for each in (("PATCH", "/customresourcedef"), ("DELETE", OLD)))
    with stopped_at(freeze, roadstead, *migrate, "--yes") as process:
        site.store(wrapper("late"))
        freeze.release()
        eventually(lambda: removal.hits)
        with pytest.raises(Refused, match="404"):
            site.store(wrapper("too-late"))
        site.api.patch(early | {"apiVersion": f"{CODEFLARE}/migrating"}, {"metadata": {"labels": {"changed": "yes"}}})
        removal.release()
        assert process.wait() == 0, process.communicate()

    new = site.new()
    assert (sorted(new), new["early"]["metadata"]["labels"]) == (["early", "late"], {"changed": "yes"})
    assert not new["late"]["spec"].get("suspend")
    assert len(list(roadstead.home.glob("state/roadstead/backups/*"))) == 2


def test_the_operator_leaves_the_old_crd_alone_and_serves_the_new_one_at_once(control_plane, roadstead):
    with control_plane() as plane, Proxy(plane) as proxy:
        site, migrate = Site(plane), ("migrate", f"--kubeconfig={proxy.kubeconfig}", "--yes")
        site.install(CODEFLARE)
        before = site.api.get(definition())
        with Operator(plane.kubeconfig) as operator:
            assert len(operator.entries("roadstead migrate")) == 1
            assert site.api.get(definition()) == before
            site.flavor()
            spec = {"namespaceSelector": {}, "resourceGroups": site.groups({"plain": {"cpu": 4}})}
            quota = site.create_global("ClusterQueue", "all", spec=spec)
            site.create("LocalQueue", "default", spec={"clusterQueue": quota["metadata"]["name"]})
            site.store(in_state("Completed", "done"), in_state("Failed", "lost"), wrapper("next", priority=3))

            with stopped_at(proxy.hold("PATCH", f"{NEW}/done/status", times=1), roadstead, *migrate):
                eventually(lambda: site.api.list("Workload", site.namespace))  # Its default queue would admit it.
            assert "The operator checks your rights" in roadstead(*migrate)

            eventually(lambda: site.new()["next"].get("status", {}).get("phase") == "Running")
            phases = {name: each["status"]["phase"] for name, each in site.new().items()}
            assert phases == {"done": "Succeeded", "lost": "Failed", "next": "Running"}
            assert [each["metadata"]["name"] for each in site.api.list("Job", site.namespace)] == ["next"]
            workloads = site.api.list("Workload", site.namespace)
            assert [each["spec"]["priority"] for each in workloads if holds(each, "QuotaReserved")] == [3]

        site.install(IBM)
        assert "registered but do not answer" in roadstead.refusal(*migrate)
        assert site.old(IBM) == {}
