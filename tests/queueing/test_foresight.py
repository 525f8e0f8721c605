"""Explanations, dependencies and queue policies, as users meet them."""

import asyncio
import json
import subprocess
from datetime import UTC, datetime

import pytest
import yaml

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.model import from_json
from roadstead.api.own.explanation import Explanation
from roadstead.kube.admission import Request, Review
from roadstead.kube.client import Client
from roadstead.kube.credentials import find_credentials
from roadstead.operator.wiring import Standby
from roadstead.simulation import Job, Trace, read_queues, simulate
from tests.cli.commands import Roadstead
from tests.support.api import Refused
from tests.support.callers import RBAC
from tests.support.team import K, Team, holds, says, set_condition, template
from tests.support.waiting import eventually

OWN = "roadstead.dev/"
LIMIT = f"{K}max-exec-time-seconds"


@pytest.fixture
def roadstead(tmp_path, operated):
    command = Roadstead(tmp_path)
    command.folder.mkdir(parents=True)
    command.kubeconfig.write_bytes(operated.kubeconfig.read_bytes())
    return command


def ask(team, job, query="?dryRun=All"):
    path = f"/apis/roadstead.dev/v1alpha1/namespaces/{team.namespace}/explanations{query}"
    body = {"apiVersion": "roadstead.dev/v1alpha1", "kind": "Explanation", "metadata": {"name": "q"}}
    return team.api.call("POST", path, body | {"spec": {"job": job}})["answer"]


def annotate(team, target, **annotations):
    own = {OWN + key.replace("_", "-"): value for key, value in annotations.items()}
    return team.api.patch(target, {"metadata": {"annotations": own}})


def become_researcher(roadstead, team):
    rules = [
        {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "create"]},
        {"apiGroups": ["roadstead.dev"], "resources": ["explanations"], "verbs": ["create"]},
    ]
    team.create("Role", "researcher", rules=rules)
    role = {"apiGroup": RBAC, "kind": "Role", "name": "researcher"}
    team.create("RoleBinding", "researcher", roleRef=role, subjects=[{"kind": "User", "name": team.named("ada")}])
    config = yaml.safe_load(roadstead.kubeconfig.read_text())
    config["users"][0]["user"]["as"] = team.named("ada")
    roadstead.kubeconfig.write_text(yaml.safe_dump(config))


def test_a_researcher_learns_why_and_until_when_but_not_other_teams_names(team, roadstead):
    team.queue(cpu=8)
    other = Team(team.api)
    other.create("LocalQueue", "main", spec={"clusterQueue": team.named("main")})
    other.started(other.job("secret", 3, labels={LIMIT: "7200"}))
    team.started(team.job("mine", 3, annotations={f"{OWN}expected-runtime": "1h"}))
    team.waits(team.workload_of(team.job("big", 2, parallelism=3)), "insufficient")
    become_researcher(roadstead, team)

    printed = roadstead("explain", "Job/big", "-n", team.namespace, "-o", "json")
    answer = json.loads(printed)
    assert answer["reason"].endswith(f"it needs 6 cpu of flavor {team.named('plain')}, and 2 of 8 are free.")
    assert [(each["job"], each["resources"]) for each in answer["blockedBy"]] == [
        ("job/mine", {"cpu": "3"}),
        (None, {"cpu": "3"}),
    ]
    assert "secret" not in printed and other.namespace not in printed
    assert 7100 < (datetime.fromisoformat(answer["estimatedStart"]) - datetime.now(UTC)).total_seconds() <= 7201
    assert (answer["position"], answer["estimateBasis"]) == (1, ["TimeLimit", "ExpectedRuntime"])
    assert "Ask for 1 pod instead of 3." in [each["message"] for each in answer["suggestions"]]
    assert "(hidden)" in roadstead("explain", "big", "-n", team.namespace)
    assert "You may not create explanations" in roadstead.refusal("explain", "job/secret", "-n", other.namespace)
    assert "did you mean 'job/big'?" in roadstead.refusal("explain", "job/bgi", "-n", team.namespace)
    team.started(team.job("advised", 2))


def test_a_job_that_can_never_fit_is_told_before_and_on_submission(team, roadstead, operated):
    team.queue(cpu=4)
    metadata = {"name": "huge", "namespace": team.namespace, "labels": {f"{K}queue-name": "main"}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"template": template(5)}}
    (file := roadstead.home / "job.yaml").write_text(yaml.safe_dump(job))
    never = "It can never start in ClusterQueue"
    said = roadstead("explain", "-f", file)
    assert said.startswith(never) and "Ask for 4 cpu instead of 5" in said
    assert not team.api.list("Workload", team.namespace)
    create = [operated.programs.kubectl, "--kubeconfig", operated.kubeconfig, "create", "-f", file]
    assert f"Warning: {never}" in subprocess.run(create, capture_output=True, text=True, check=True).stderr
    file.write_text(yaml.safe_dump(job | {"spec": {"template": template(4)}}))
    assert roadstead("explain", "-f", file) == "It fits now.\n"


def test_other_causes_and_that_no_question_is_stored(team):
    queue = team.queue(cpu=1)
    team.admitted(team.workload("running"))
    team.waits(team.workload("waiting"))
    team.waits(team.workload("astray", queue="nowhere"))
    answer = ask(team, "workload/waiting")
    assert "estimatedStart" not in answer and "1 job of unknown length" in answer["estimateNote"]
    assert ask(team, "workload/running")["cause"] == "Admitted"
    assert "LocalQueue nowhere doesn't exist" in ask(team, "workload/astray")["reason"]
    team.api.patch(queue, {"spec": {"stopPolicy": "Hold"}})
    eventually(lambda: ask(team, "workload/waiting")["reason"].endswith("admits nothing: it is stopped."))
    with pytest.raises(Refused, match="only to --dry-run=server"):
        ask(team, "workload/waiting", query="")


def test_a_job_starts_after_those_that_it_names_even_if_they_are_gone_by_then(team):
    team.queue()
    last = team.job("last", annotations={f"{OWN}after-success": "job/first, second"})
    team.waits(workload := team.workload_of(last), "job/first to succeed (no such job is queued)")
    first, second = (
        team.started(team.job(name, labels={LIMIT: limit})) for name, limit in (("first", "60"), ("second", "600"))
    )
    answer = ask(team, "job/last")
    assert (answer["cause"], answer["estimateBasis"], answer["blockers"]) == ("AwaitingDependency", ["TimeLimit"], 2)
    team.complete(first)
    team.until(workload, lambda latest: latest["metadata"]["annotations"].get(f"{OWN}met-dependencies"))
    team.api.delete(first)
    team.api.delete(team.workload_of(first))
    team.waits(workload, "It waits for job/second to succeed")
    team.complete(second)
    team.started(last)


def test_a_failure_and_a_cycle_are_reported_and_can_be_got_out_of(team):
    team.queue()
    doomed = team.admitted(team.workload("doomed"))
    picky, anyway = (
        team.job(name, annotations={OWN + name: "workload/doomed"}) for name in ("after-success", "after-any")
    )
    team.waits(team.workload_of(anyway), "workload/doomed to end")
    team.api.edit_status(doomed, lambda status: set_condition(status, "Finished", True, "Failed"))
    team.started(anyway)
    assert says(team.waits(team.workload_of(picky), "which has failed"), "QuotaReserved")[1] == "DependencyFailed"

    ring = [team.job(name, annotations={f"{OWN}after-any": after}) for name, after in ("ab", "bc", "ca")]
    team.waits(team.workload_of(ring[0]), "a cycle: job/a after job/b after job/c after job/a")
    team.waits(team.workload_of(ring[1]), "a cycle")
    annotate(team, ring[2], after_any=None)
    team.started(ring[2])
    team.waits(team.workload_of(ring[0]), "It waits for job/b to end")


@pytest.mark.parametrize(
    ("key", "value", "problem"),
    [
        ("min-runtime", "9h", "only on a ClusterQueue"),
        ("expected-runtime", "2 hours", "is not a duration"),
        ("after-succes", "a", "did you mean 'after-success'"),
        ("after-any", "job/No_Name", "is not the kind and name of a job"),
    ],
)
def test_a_wrong_annotation_on_a_job_is_refused(team, key, value, problem):
    with pytest.raises(Refused, match=problem):
        team.job("job", annotations={OWN + key: value})


def test_a_policy_is_checked_and_heeded_as_soon_as_it_is_annotated(team):
    queue = team.queue(cpu=4, queueingStrategy="StrictFIFO")
    team.admitted(team.workload("a", 3, maximumExecutionTimeSeconds=600))
    team.waits(team.workload("b", 4, priority=1))
    long, short = (
        team.waits(team.workload(name, maximumExecutionTimeSeconds=limit)) for name, limit in (("c", 900), ("d", 60))
    )
    with pytest.raises(Refused, match="must be true or false"):
        annotate(team, queue, backfill="please")
    annotate(team, queue, backfill="true")
    team.finish(team.admitted(short))
    team.waits(long, "could delay the workload at the head")


def test_the_simulator_makes_the_same_admissions_as_the_operator(team, roadstead):
    """The trace is played step by step. After each, the same jobs must run on the same flavors."""
    for flavor in ("first", "second"):
        team.flavor(flavor)
    preemption = {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"}
    for name in "ab":
        team.queue(
            name, quotas={"first": {"cpu": 3}, "second": {"cpu": 2}}, cohortName=team.namespace, preemption=preemption
        )
    sizes = [("a", 3, 0), ("a", 3, 1), ("a", 4, 2), ("b", 2, -2), ("b", 3, -1), ("a", 2, 3), ("b", 5, 4), ("a", 1, 5)]
    jobs = [
        Job(name=f"j{n}", submit=10 * n, runtime=43 + 9 * n, queue=team.named(q), cpus=cpus, priority=p)
        for n, (q, cpus, p) in enumerate(sizes)
    ]
    objects = [each for kind in ("ResourceFlavor", "ClusterQueue") for each in team.api.list(kind)]
    mine = [each for each in objects if each["metadata"]["name"].startswith(team.namespace)]
    (file := roadstead.home / "queues.json").write_text(json.dumps({"kind": "List", "items": mine}))
    outcome = simulate(read_queues(file), Trace(jobs))
    assert outcome.preemptions and len({run.flavor for run in outcome.runs}) == 2

    def running():
        workloads = team.api.list("Workload", team.namespace)
        assert not any(holds(each, "Evicted") and holds(each, "QuotaReserved") for each in workloads)
        given = {
            w["metadata"]["ownerReferences"][0]["name"]: w["status"]["admission"]
            for w in workloads
            if holds(w, "Admitted") and not holds(w, "Finished")
        }
        assert all(says(each, "QuotaReserved") for each in workloads)
        return {name: each["podSetAssignments"][0]["flavors"]["cpu"] for name, each in given.items()}

    made = {}
    for now in sorted({job.submit for job in jobs} | {run.end for run in outcome.runs}):
        for run in (each for each in outcome.runs if each.end == now and each.ending == "finished"):
            team.complete(team.started(made[run.job.name]))
        for job in (each for each in jobs if each.submit == now):
            priority = team.priority_class(job.name, job.priority)
            made[job.name] = team.job(job.name, job.cpus, queue=job.queue[-1], priority=priority)
            team.workload_of(made[job.name])
        expected = {run.job.name: run.flavor for run in outcome.runs if run.start <= now < run.end}
        eventually(lambda expected=expected: running() == expected, 30)


def test_a_job_that_is_not_submitted_is_explained_with_its_topology_request(team, roadstead):
    team.queue()
    metadata = {"name": "racked", "namespace": team.namespace, "labels": {f"{K}queue-name": "main"}}
    pod = template(annotations={f"{K}podset-required-topology": "rack"})
    documents = [{"kind": "LocalQueue", "spec": {}}, {"kind": "Job", "metadata": metadata, "spec": {"template": pod}}]
    (file := roadstead.home / "job.yaml").write_text(yaml.safe_dump_all(documents))
    assert "cannot place it: it has no topology" in roadstead("explain", "-f", file)


def test_a_pods_dependency_can_be_taken_off(team):
    team.queue()
    labels, after = {f"{K}queue-name": "main"}, {f"{OWN}after-any": "missing"}
    team.create("ServiceAccount", "default")
    pod = team.create("Pod", "pod", labels=labels, annotations=after, spec=template()["spec"])
    workload = team.waits(team.workload_of(pod), "job/missing")
    annotate(team, pod, after_any=None)
    team.admitted(workload)


async def test_a_standby_gives_the_leaders_answer(team, operated):
    team.queue(cpu=2)
    team.admitted(team.workload("running", 2, maximumExecutionTimeSeconds=600))
    team.waits(team.workload("first", 2, priority=1, maximumExecutionTimeSeconds=60))
    team.waits(team.workload("second"))
    question = {"metadata": {"name": "q"}, "spec": {"job": "workload/second"}}
    admin = {"username": "admin", "groups": ["system:masters"]}
    request = {"uid": "1", "namespace": team.namespace, "dryRun": True, "userInfo": admin, "object": question}
    async with Client(find_credentials(operated.kubeconfig, None)) as client, asyncio.TaskGroup() as group:
        standby = Standby(client, Configuration(namespace="kueue-system"), None)
        watching = group.create_task(standby.cache.run())
        await standby.cache.filled()
        (hook,) = (each for each in standby.hooks if each.name == "explanation")
        verdict = await hook.review(Review(from_json(question, Explanation), None, from_json(request, Request)))
        watching.cancel()
    assert verdict.changes["answer"] == ask(team, "workload/second")
    assert verdict.changes["answer"]["position"] == 2
