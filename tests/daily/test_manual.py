"""The README and the two guides are typed into a shell, line by line, and print what they show."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from roadstead.local.files import cache_home
from tests.cli.commands import heed_signals
from tests.support.api import Api
from tests.support.processes import processes_in
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
GUIDES = "docs/researchers.md", "docs/administrators.md"

NOT_RUN = {
    "make test": "this is part of it",
    "make demo": "it starts a control plane of its own; tests/cli/test_demo.py runs `roadstead demo`",
    "pip install .": "it needs a package index, and the tests' environment has the package already",
    "roadstead install --image registry.example.com/roadstead:0.1.0": (
        "it needs a cluster without an operator; tests/installation/test_ways.py runs it in one"
    ),
}
ENDLESS = re.compile(r"roadstead (dashboard|jobs .*--watch)")
READ_ONLY = re.compile(r"roadstead (jobs|queues|explain|usage|doctor)|kubectl auth can-i")
"""These are tried again until they print what the page shows."""
UNORDERED = re.compile(r"roadstead (logs|jobs)")
"""Nodes write at the same time, and jobs that are submitted within one second are equally old."""
VARYING = {
    "POD": r"^\[[a-z0-9]{5}\]",  # It comes first, since a random name can read as a length.
    "DATE": r"\d{4}-\d\d-\d\d( \d\d:\d\d)?",
    "LENGTH": r"\b\d+[dhms]( \d+[hms])?\b",
    "HOURS": r"\b\d+\.\d\d\b",
    "PORT": r"(?<=127\.0\.0\.1:)\d+",
}
ANY_LINES = "..."


class Step(NamedTuple):
    command: str
    shown: list[str]


def steps_of(text):
    steps = []
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", text):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            steps.append(Step(re.sub(r" {2,}# .*", "", command), shown.splitlines()))
    return steps


def steps_in(page):
    return steps_of((ROOT / page).read_text())


def steady(line):
    for name, pattern in VARYING.items():
        line = re.sub(pattern, name, line)
    return " ".join(line.split())


def agrees(step, output):
    """A command under which the page shows nothing may print anything."""
    shown, printed = [*map(steady, step.shown)], [*map(steady, output.splitlines())]
    if shown and UNORDERED.match(step.command):
        wanted, found = Counter(each for each in shown if each != ANY_LINES), Counter(printed)
        return wanted <= found if ANY_LINES in shown else wanted == found
    pattern = "".join(r"(?:.*\n)*" if each == ANY_LINES else re.escape(each) + "\n" for each in shown)
    return not shown or bool(re.fullmatch(pattern, "".join(f"{each}\n" for each in printed)))


class Terminal:
    """A new user's: an empty home but for the cache of programs, and a clone. Variables last from line to line."""

    def __init__(self, home, programs):
        self.cluster = home / ".local/state/roadstead/cluster"
        self._clone, self._saved = home / "clone", home / "environment"
        for folder in ("examples", "deploy"):
            shutil.copytree(ROOT / folder, self._clone / folder)
        (home / ".cache").mkdir()
        (home / ".cache/roadstead").symlink_to(cache_home())
        path = [Path(sys.executable).parent, *os.defpath.split(os.pathsep)]
        self._env = {"HOME": str(home), "XDG_STATE_HOME": str(home / ".local/state"), "TZ": "UTC", "LANG": "C.UTF-8"}
        if own := os.environ.get("ROADSTEAD_BIN_DIR"):
            self._env["ROADSTEAD_BIN_DIR"] = str(Path(own).absolute())
            path.append(programs.kubectl.parent)
        if libraries := os.environ.get("LD_LIBRARY_PATH"):  # Some builds of Python need it.
            self._env["LD_LIBRARY_PATH"] = libraries
        self._env["PATH"] = os.pathsep.join(map(str, path))
        self._api = None

    def follow(self, steps):
        for step in (each for each in steps if each.command not in NOT_RUN):
            if ENDLESS.match(step.command):
                self._interrupt(step)
            elif READ_ONLY.match(step.command):
                eventually(lambda: self.run(step))  # noqa: B023
            else:
                eventually(self._settled)
                self.run(step)

    def run(self, step):
        # Remarks on a log depend on how far the job has got, so they are kept apart. All others are shown.
        errors = subprocess.PIPE if step.command.startswith("roadstead logs") else subprocess.STDOUT
        with self._start(f"trap 'env -0 > {self._saved}' EXIT\n{step.command}", errors) as process:
            try:
                output, remarks = process.communicate(timeout=120)
            finally:
                _kill(process)
        assert process.returncode == 0 and agrees(step, output), f"$ {step.command}\n{output}{remarks or ''}"
        self._env = dict(each.split("=", 1) for each in self._saved.read_text().split("\0") if each)
        return True

    def workloads(self):
        if not self._api and (self.cluster / "kubeconfig").exists():
            self._api = Api(self.cluster / "kubeconfig")
        return self._api.list("Workload") if self._api else []

    def _settled(self):
        """A person types no faster than the operator looks at what they have submitted."""
        return all(each.get("status", {}).get("conditions") for each in self.workloads())

    def _interrupt(self, step):
        with self._start(f"exec {step.command}", subprocess.STDOUT) as process:
            try:
                output = "".join(process.stdout.readline() for _ in step.shown or [ANY_LINES])
                process.send_signal(signal.SIGINT)
                rest = process.communicate(timeout=60)[0]
            finally:
                _kill(process)
        assert process.returncode in (0, 130) and output and agrees(step, output), f"$ {step.command}\n{output}{rest}"

    def _start(self, script, errors):
        return subprocess.Popen(
            ["bash", "-c", script],
            cwd=self._clone,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            process_group=0,
            preexec_fn=heed_signals,
        )


def _kill(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.timeout(600)
def test_the_readme_and_the_guides_can_be_followed(programs, tmp_path):
    """The guides begin where the README's cluster runs, so they come before its last line."""
    terminal, (*readme, down) = Terminal(tmp_path, programs), steps_in("README.md")
    assert down.command == "roadstead down"
    try:
        for steps in (readme, *map(steps_in, GUIDES)):
            terminal.follow(steps)
            eventually(lambda: not terminal.workloads())  # Each page clears up, so that any other can follow it.
    finally:
        terminal.run(down)
    assert not processes_in(terminal.cluster)
    assert "Traceback" not in (terminal.cluster / "logs/operator.log").read_text()


def test_each_command_that_is_excused_is_in_the_manual():
    assert NOT_RUN.keys() <= {step.command for page in ("README.md", *GUIDES) for step in steps_in(page)}


def test_output_may_differ_only_in_names_and_times():
    first, second = steps_of("```console\n$ one    # a remark\n...\nStart:  in 2h, place 1\n$ two\n```\n")
    assert (first.command, second) == ("one", ("two", []))
    assert agrees(first, "Submitted.\nStart: in 1h 59m, place 1\n")
    for other in ("Start: unknown, place 1\n", "Start: in 2h, place 2\n", "Start: in 2h, place 1\nMore\n", ""):
        assert not agrees(first, other)
    log = Step("roadstead logs hello", ["[0] a", "[1] b"])
    assert agrees(log, "[1] b\n[0] a\n") and not agrees(log, "[0] a\n") and not agrees(log, "[0] a\n[1] b\n[1] b\n")
    assert agrees(Step("roadstead logs own", ["[dj5h9] a"]), "[8259h] a\n")
