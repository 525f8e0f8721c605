import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from roadstead.errors import RoadsteadError
from roadstead.local.process import Process
from tests.support.processes import processes_in
from tests.support.waiting import eventually

PARENT = """
import pathlib, sys
from roadstead.local.process import Process
child = Process("child", ["sh", "-c", "sleep 300 & sleep 300 & wait"], pathlib.Path(sys.argv[1]))
sys.stdin.read()
"""


def test_children_and_grandchildren_go_when_the_parent_is_killed(tmp_path):
    with subprocess.Popen([sys.executable, "-c", PARENT, tmp_path / "log"], stdin=subprocess.PIPE) as parent:
        eventually(lambda: list(processes_in(tmp_path).values()).count("sleep 300 ") == 2)
        parent.kill()
    eventually(lambda: not processes_in(tmp_path))


def test_a_child_outlives_the_thread_that_started_it(tmp_path):
    script = "until [ -e go ]; do sleep 0.02; done; echo alive"
    with ThreadPoolExecutor(1) as thread:
        child = thread.submit(Process, "child", ["sh", "-c", script], tmp_path / "log", cwd=tmp_path).result()
    (tmp_path / "go").touch()
    eventually(lambda: child.has_printed("alive"))
    child.stop()


def test_a_child_that_ignores_sigterm_is_killed(tmp_path):
    child = Process("child", ["sh", "-c", "trap '' TERM; echo deaf; exec sleep 300"], tmp_path / "log")
    eventually(lambda: child.has_printed("deaf"))
    child.stop(grace=0.05)
    assert not processes_in(tmp_path)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo starting; echo 'No such key: foo.' >&2; exit 1", "No such key: foo"),
        ("echo 'panic: disk full'; echo 'goroutine 1'; exit 2", "panic: disk full"),
        ("echo 'E0102 03:04:05.6   7 run.go:72] no luck'; exit 1", "no luck"),
        ("exit 3", "exit status 3"),
    ],
)
def test_a_failure_names_its_cause_and_not_an_earlier_one(tmp_path, script, cause):
    log = tmp_path / "log"
    log.write_text("panic: last week's\n")
    child = Process("child", ["sh", "-c", script], log)
    assert str(child.failure()) == f"child stopped ({cause}); its log is {log}."
    child.stop()


def test_a_program_that_cannot_be_run_leaves_nothing(tmp_path):
    (tmp_path / "etcd").touch()
    with pytest.raises(RoadsteadError, match=r"Cannot run .*etcd \(Permission denied\)"):
        Process("etcd", [tmp_path / "etcd"], tmp_path / "log")
    assert not processes_in(tmp_path)


INTERRUPTED = """
import os, pathlib, signal, sys, threading
from roadstead.local.process import Process
signal.signal(signal.SIGINT, lambda *_: None)
done = threading.Event()
def interrupt():
    while not done.wait(0.001):
        os.killpg(0, signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    for _ in range(300):
        Process("child", ["true"], pathlib.Path(sys.argv[1])).stop()
finally:
    done.set()
"""


def test_a_ctrl_c_at_the_moment_of_a_start_is_not_taken_for_a_bad_program(tmp_path):
    command = [sys.executable, "-c", INTERRUPTED, tmp_path / "log"]
    result = subprocess.run(command, process_group=0, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
