"""`roadstead submit`, with pods that really run."""

import json
from datetime import UTC, datetime

import yaml

from tests.support.team import K
from tests.support.waiting import eventually

GPU = "nvidia.com/gpu"
SHOW = """import json, os, sys
print(json.dumps([*sys.argv[1:], *(os.environ[name] for name in ("RANK", "WORLD_SIZE", "NOTE", "MINE"))]))
print(open("conf/a.yaml").read(), list(open("weights.bin", "rb").read()))
"""


def test_a_first_job_needs_no_set_up_and_gets_its_files_and_its_words_unchanged(seat):
    (seat.cwd / "conf").mkdir()
    (seat.cwd / "show.py").write_text(SHOW)
    (seat.cwd / "conf/a.yaml").write_text("größe: 1")
    (seat.cwd / "weights.bin").write_bytes(b"\0\xff")
    words = ["--config=conf/a.yaml", "weights.bin", "$(RANK)", "$$", "a 'b' ; c", "-n=3", "--help"]
    options = "--env", "NOTE=$(RANK) $$", "--env=MINE"

    for name, nodes, kind in (("one", 1, "job"), ("two", 2, "trainjob")):
        arguments = f"--name={name}", f"--nodes={nodes}", *options, "--", "python", "show.py", *words
        result = seat.run("submit", *arguments, env={"MINE": "from here"})
        assert f"Submitted {kind}/{name} to the queue starter" in result.stdout, result.stderr
        assert "Sent along: show.py, conf/a.yaml, weights.bin." in result.stdout
        assert "It starts now." in result.stdout and "simulated" not in result.stdout
        assert ("had no queue" in result.stderr) == (name == "one")

        log = seat.run("logs", name)
        assert log.stderr.endswith(f"{kind}/{name} has succeeded.\n")
        for rank in range(nodes):
            said, read = (each[4:] for each in log.stdout.splitlines() if each.startswith(f"[{rank}] "))
            assert json.loads(said) == [*words, str(rank), str(nodes), "$(RANK) $$", "from here"]
            assert read == "größe: 1 [0, 255]"

    assert "has finished, but still exists" in seat.refusal("submit", "--name=one", "--", "true")
    assert seat("cancel", "one", "two") == "job/one is cancelled.\ntrainjob/two is cancelled.\n"
    assert "Submitted job/one" in seat("submit", "--name=one", "--", "true")
    eventually(lambda: not [m for m in seat.team.api.list("ConfigMap", seat.team.namespace) if "immutable" in m])


def test_a_job_that_waits_is_told_its_place_and_start_and_a_simulated_one_that_it_is(seat):
    seat.team.flavor()
    seat.team.queue(quotas={"plain": {"cpu": 8, GPU: 16}})
    arguments = "--gpus=8", "--nodes=2", "--time=2h", "--", "python", "train.py"
    first = seat("submit", "--name=bert", *arguments)
    assert "2 nodes of 8 GPUs, for at most 2h" in first and "It will only be simulated" in first

    second = seat("submit", "--name=gpt", *arguments)
    assert f"it needs 16 {GPU}" in second and "Place:  1 of 1" in second and "Start:  in " in second
    third = json.loads(seat("submit", "-o", "json", *arguments))
    assert third["name"].startswith("train-") and (third["kind"], third["simulated"]) == ("TrainJob", True)
    start = datetime.fromisoformat(third["explanation"]["estimatedStart"])
    assert third["explanation"]["position"] == 2
    assert 4 * 3600 - 300 < (start - datetime.now(UTC)).total_seconds() <= 4 * 3600 + 1

    assert "Place:  1 of 2" in seat("explain", "gpt")
    assert "--gpus is for each node" in seat.refusal("submit", "--gpus=16", "--", "true")
    assert seat.refusal("submit", "--queue=mian", "--", "true").endswith("did you mean 'main'?")
    assert "no WorkloadPriorityClass urgent" in seat.refusal("submit", "--priority=urgent", "--", "true")
    assert "no PersistentVolumeClaim data" in seat.refusal("submit", "--volume=data:/data", "--", "true")
    assert "no namespace nowhere" in seat.refusal("submit", "-n=nowhere", "--dry-run", "--", "true")
    seat.team.queue("other", quotas={"plain": {"cpu": 1}})
    assert "there are main, other" in seat.refusal("submit", "--", "true")


def test_a_dry_run_creates_nothing_and_prints_what_the_cluster_takes(seat):
    (seat.cwd / "run.sh").write_text("echo hi\n")
    api, namespace = seat.team.api, seat.team.namespace
    options = "--nodes=2", "--gpus=1", "--memory=2Gi", "--time=1d", "--priority=high", "--volume=.:/data:ro"
    paths = {"Job": "batch/v1", "TrainJob": "trainer.kubeflow.org/v1alpha1", "RayJob": "ray.io/v1"}
    for kind, group in paths.items():
        job, files = yaml.safe_load_all(seat("submit", "--dry-run", f"--kind={kind}", *options, "--", "sh", "run.sh"))
        assert (job["kind"], files["data"]) == (kind, {"file-0": "echo hi\n"})
        labels = {f"{K}queue-name": "starter", f"{K}priority-class": "high", f"{K}max-exec-time-seconds": "86400"}
        assert job["metadata"]["labels"] == labels
        path = f"/apis/{group}/namespaces/{namespace}/{kind.lower()}s?dryRun=All&fieldValidation=Strict"
        assert api.call("POST", path, job)["spec"]["suspend"]
    assert not api.list("LocalQueue", namespace) and not api.list("Job", namespace)


def test_the_batch_user_role_is_enough_for_a_days_work(seat):
    seat.team.queue()
    seat.become_batch_user()
    (seat.cwd / "run.sh").write_text("#!/bin/sh\necho result > /out/result; echo working; exec sleep 600\n")
    (seat.cwd / "run.sh").chmod(0o755)
    assert "It starts now." in seat("submit", "--name=work", "--volume=.:/out", "--", "./run.sh")
    eventually(lambda: seat("logs", "work", "--no-follow") == "[0] working\n")
    assert (seat.cwd / "result").read_text() == "result\n"
    assert "its pods are being stopped" in seat("hold", "work")
    eventually(lambda: "Held" in seat("jobs"))
    assert seat("release", "work") == "job/work is back in its queue.\n"

    # What an administrator has stopped, a user cannot start.
    seat.team.api.patch(seat.team.workload_of(seat.stored("Job", "work")), {"spec": {"active": False}})
    assert "only someone who may edit Workloads" in seat.refusal("release", "work")
    failed = seat.run("cancel", "wokr", "work")
    assert (failed.returncode, failed.stdout) == (1, "job/work is cancelled.\n")
    assert failed.stderr.endswith("did you mean 'work'?\n")


def test_the_shell_completes_commands_and_names(seat):
    def offered(line):
        words = line.replace("=", " = ").split()
        env = {
            "_ROADSTEAD_COMPLETE": "complete_bash",
            "COMP_WORDS": "\n".join(words),
            "COMP_CWORD": str(len(words) - 1),
        }
        return seat.run(env=env).stdout.split()

    seat.team.queue(cpu=0)
    seat.team.workload_of(seat.team.job("bert"))
    assert offered("roadstead su") == ["submit"]
    assert offered("roadstead logs b") == ["bert"]
    assert offered("roadstead cancel job/b") == ["job/bert"]
    assert offered("roadstead jobs -n defa") == ["default"]
    assert offered("roadstead submit --queue m") == ["main"]
    assert offered("roadstead submit --queue=m") == offered("roadstead submit --queue=") == ["main"]
    assert offered(f"roadstead logs --namespace={seat.team.namespace} b") == ["bert"]
    assert offered("roadstead hold -n default b") == []
