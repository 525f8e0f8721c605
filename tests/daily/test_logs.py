"""`roadstead logs` and `jobs --watch`, as things happen."""

import json
import subprocess

import msgspec
import pytest

from roadstead.api.pods import Pod
from roadstead.daily.container_log import legible
from roadstead.daily.tails import Tail
from roadstead.kube.client import Client
from roadstead.kube.credentials import find_credentials
from tests.support.laptop import shell
from tests.support.team import holds
from tests.support.waiting import eventually


def test_a_log_is_followed_from_the_queue_through_a_restart_and_a_new_pod_with_each_line_once(seat):
    seat.team.queue(cpu=1)
    ahead = seat.team.workload("ahead")
    seat.team.admitted(ahead)
    # Each run counts itself in a folder of this machine. The first fails, the second is stopped, the third ends.
    script = """echo >> /runs/count; run=$(wc -l < /runs/count); seq -f "run $run line %g" 300
    case $run in 1) exit 1;; 2) trap 'echo saving; exit 143' TERM; echo ready; sleep 600 & wait;; esac
    printf unended"""
    main = shell(script, volumeMounts=[{"name": "runs", "mountPath": "/runs"}], resources={"requests": {"cpu": 1}})
    volumes = [{"name": "runs", "hostPath": {"path": str(seat.cwd)}}]
    pod = {"spec": {"restartPolicy": "OnFailure", "containers": [main], "volumes": volumes}}
    seat.team.job("work", pod=pod, completionMode="Indexed", completions=1)

    with seat.running("logs", "work") as (process, output, errors), seat.running("jobs", "-w", "-o=json") as watch:
        eventually(lambda: any("job/work waits: " in each for each in errors) and len(watch[1]) >= 2)
        seat.team.finish(ahead)
        eventually(lambda: "[0] ready" in output)
        assert seat("logs", "work", "--no-follow", "--tail=2") == "[0] run 2 line 300\n[0] ready\n"
        seat("hold", "work")
        eventually(lambda: any("It is held" in each for each in errors) and '"Held"' in watch[1][-1])
        seat("release", "work")
        assert process.wait(60) == 0
        eventually(lambda: '"Succeeded"' in watch[1][-1])
        seat("cancel", "work")
        eventually(lambda: '"Deleted"' in watch[1][-1])

    def lines(run):
        return [f"[0] run {run} line {number}" for number in range(1, 301)]

    assert output == [*lines(1), *lines(2), "[0] ready", "[0] saving", *lines(3), "[0] unended"]
    assert "[0] has been restarted (1 in all)." in errors and errors[-1] == "job/work has succeeded."
    states = [each["state"] for each in map(json.loads, watch[1]) if each["name"] == "work"]
    assert states[0] == "Pending" and states.index("Admitted") < states.index("Held") < states.index("Succeeded")


async def test_runs_come_in_order_and_each_line_once_though_no_status_tells_of_the_restart(seat):
    def step(name):
        (seat.cwd / name).touch()

    script = """after() { until [ -e /steps/$1 ]; do sleep 0.05; done; }
    if mkdir /steps/first 2>/dev/null; then seq 3; after crash; seq 4 5; exit 7; fi
    after speak; seq 6 9; exec sleep 600"""
    main = shell(script, volumeMounts=[{"name": "steps", "mountPath": "/steps"}])
    volumes = [{"name": "steps", "hostPath": {"path": str(seat.cwd)}}]
    spec = {"containers": [main], "volumes": volumes, "terminationGracePeriodSeconds": 1}
    pod = msgspec.convert(seat.team.create("Pod", "again", spec=spec), Pod)

    def log(*options):
        result = seat.run("logs", "again", "--no-follow", *options)
        return [line.partition(" ")[2] for line in (result.stdout + result.stderr).splitlines()]

    async def read(tail):
        given = []

        async def give(lines=(b"|",)):
            given.extend(lines)

        await tail.read(give, give, follow=False)
        return b"".join(given).decode()

    async with Client(find_credentials(seat.kubeconfig, None)) as client:
        whole, none, two, silent, late = (Tail(client, pod, "main", lines) for lines in (None, 0, 2, 1, 2))
        eventually(lambda: log() == ["1", "2", "3"])
        assert [await read(each) for each in (none, two, two)] == ["|", "|23", "|"]
        step("crash")
        eventually(lambda: log("--tail=1") == ["5", "exited with 7", "has been restarted (1 in all)."])
        assert await read(silent) == "5|"
        step("speak")
        eventually(lambda: "9" in log())
        expected = {whole: "12345|6789", none: "45|6789", two: "45|6789", silent: "|6789", late: "|89"}
        assert {each: await read(each) for each in expected} == expected
        assert {await read(each) for each in expected} == {"|"}


def test_a_crash_loop_is_told_in_order(seat):
    main = shell(
        "echo >> /runs/count; wc -l < /runs/count; exit 7", volumeMounts=[{"name": "runs", "mountPath": "/runs"}]
    )
    seat.team.create("Pod", "loop", spec={"containers": [main], "volumes": [{"name": "runs", "emptyDir": {}}]})

    def told():
        with seat.start("logs", "loop", "--no-follow", stderr=subprocess.STDOUT) as process:
            lines = [line.strip().partition(" ")[2] for line in process.stdout]
        assert len(lines) == 5 and lines[4].startswith("CrashLoopBackOff")
        assert lines[0] == "Its node has not kept the log of its earliest runs."
        return lines[1:4] in ([f"has been restarted ({n} in all).", f"{n + 1}", "exited with 7"] for n in (1, 2, 3))

    eventually(told)


def test_an_unqueued_job_with_several_containers_on_a_terminal(seat):
    containers = [shell(r"printf '\033]0;title\007\033[2J\033[1mbold\n'; exit 3"), shell("echo beside", "side")]
    spec = {"restartPolicy": "Never", "initContainers": [shell("echo first", "init")], "containers": containers}
    seat.team.job("free", queue=None, pod={"spec": spec}, completionMode="Indexed", completions=1, backoffLimit=0)
    result = seat.run("logs", "job/free")
    assert "[0/main] exited with 3\n" in result.stderr and "job/free has failed: " in result.stderr
    assert {"[0/init] first", "[0/side] beside"} < set(result.stdout.splitlines())

    with seat.on_terminal("logs", "free") as (process, drawn):
        process.wait()
    assert b"\x1b[1mbold" in drawn and b"\x1b]" not in drawn and b"\x1b[2J" not in drawn
    assert seat("logs", "free", "--rank=0/side") == "[0/side] beside\n"
    assert "No pod has the rank 7; its ranks are: 0." in seat.run("logs", "free", "--rank=7").stderr
    assert "is in no queue" in seat.refusal("hold", seat.team.job("idle", queue=None, suspend=True)["metadata"]["name"])


def test_what_went_wrong_can_be_read_afterwards_and_what_hangs_meanwhile(seat):
    seat("submit", "--name=crash", "--nodes=2", "--", "sh", "-c", "[ $RANK = 0 ] && exec sleep 600; echo why; exit 1")
    seat("submit", "--name=typo", "--", "pyhton")
    seat("submit", "--name=bar", "--", "sh", "-c", r"printf '\r1 of 9'; exec sleep 600")
    main = shell("true", volumeMounts=[{"name": "notes", "mountPath": "/notes"}])
    pod = {"containers": [main], "volumes": [{"name": "notes", "configMap": {"name": "absent"}}]}
    seat.team.create("Pod", "stuck", spec=pod)
    eventually(lambda: holds(seat.stored("TrainJob", "crash"), "Failed"))
    assert seat("logs", "crash") == "[1] why\n"
    assert "[0] exited with 128: The program 'pyhton' was not found" in seat.run("logs", "typo").stderr
    for name, words in (("bar", "[0] 1 of 9"), ("stuck", "FailedMount")):
        with seat.running("logs", name) as (_, _, errors):
            eventually(lambda words=words: any(words in each for each in errors))

    seat.become_batch_user(without="pods/log")
    refused = seat.run("logs", "crash")
    assert not refused.stdout and "pods/log" in refused.stderr and refused.stderr.count("[1] exited with 1\n") == 1


def test_a_watch_on_a_terminal_redraws_its_table(seat):
    seat.team.queue(cpu=0)
    with seat.on_terminal("jobs", "--watch") as (_, drawn):
        eventually(lambda: b"No jobs yet." in drawn)
        seat.team.job("late")
        eventually(lambda: b"job/late" in drawn and b"insufficient quota" in drawn)


@pytest.mark.parametrize(
    ("line", "text"),
    [(b"10%\r50%\r100%\r", "100%"), (b"\x1b[31mred\x1b[0m\ta\x07", "red\ta"), (b"caf\xe9", "caf\ufffd")],
)
def test_a_line_is_shown_as_a_terminal_would_leave_it(line, text):
    assert legible(line) == text
