"""`roadstead logs` and `jobs --watch`, as things happen."""

import json

import msgspec
import pytest

from roadstead.api.pods import Pod
from roadstead.daily.logs import legible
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


async def test_the_run_before_comes_first_though_no_status_tells_of_it_and_no_line_comes_twice(seat):
    script = "if mkdir /runs/first 2>/dev/null; then seq 3; exit 1; fi; seq 4 9; exec sleep 600"
    main = shell(script, volumeMounts=[{"name": "runs", "mountPath": "/runs"}])
    spec = {"containers": [main], "volumes": [{"name": "runs", "emptyDir": {}}], "terminationGracePeriodSeconds": 1}
    pod = msgspec.convert(seat.team.create("Pod", "again", spec=spec), Pod)
    eventually(lambda: seat.run("logs", "again", "--no-follow", "--tail=1").stdout.endswith(" 9\n"))

    async def read(tail):
        given = []

        async def give(lines=(b"|",)):
            given.extend(lines)

        await tail.read(give, give, follow=False)
        return b"".join(given)

    async with Client(find_credentials(seat.kubeconfig, None)) as client:
        whole, end = Tail(client, pod, "main", None), Tail(client, pod, "main", 2)
        assert [await read(each) for each in (whole, whole, end, end)] == [b"123|456789", b"|", b"|89", b"|"]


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
