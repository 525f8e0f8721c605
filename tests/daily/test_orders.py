"""How `submit` reads its options, and which files it picks."""

import subprocess
import sys
from pathlib import Path

import pytest

from roadstead.daily.submission import order
from roadstead.daily.submission.luggage import MAX_BYTES, MAX_FILES, pack
from roadstead.errors import RoadsteadError
from tests.cli.commands import Roadstead


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("2h", 7200), ("1.5H", 5400), ("1d12h", 129600), ("1h 30m", 5400), ("02:30:00", 9000), ("2-00:00:01", 172801)],
)
def test_times(text, seconds):
    assert order.read_time(text) == seconds


@pytest.mark.parametrize(
    ("read", "value", "words"),
    [
        *((order.read_time, each, "--time") for each in ("", "2", "1:30", "0s", "-1h", "2 hours", "99999d", "1h" * 99)),
        (lambda text: order.read_amount("memory", text), "32", "with its unit"),
        (lambda text: order.read_amount("memory", text), "32GB", "such as 32Gi"),
        *((lambda text: order.read_amount("cpu", text), each, "--cpu") for each in ("", "m", "-1", "1,5", "4Gi")),
        *((lambda text: order.read_name(text, ["x"]), each, "--name") for each in ("", "Bert", "1st", "a_b", "a" * 41)),
        *((order.read_env, [each], "--env") for each in ("=1", "A B=1", "NO_SUCH_VARIABLE")),
        *((order.read_annotations, [each], "--annotation") for each in ("note", "a b=1")),
        *(
            (order.read_volumes, [each], "--volume")
            for each in ("data", "data:x", "Data:/x", "a:/x:wo", "a:/", "./no:/x")
        ),
        (order.read_volumes, ["a:/x", "b:/x/"], "is taken"),
        (order.check_program, "python train.py", "sh -c"),
        (order.check_program, "A=1", "--env"),
        (order.check_text, ["caf\udce9"], "not UTF-8"),
    ],
)
def test_a_bad_option_is_named(read, value, words):
    with pytest.raises(RoadsteadError, match=words):
        read(value)


@pytest.mark.parametrize(
    ("command", "stem"), [(["python", "-u", "src/Train_v2.py"], "train-v2"), (["/bin/echo"], "echo"), (["42"], "job")]
)
def test_a_name_follows_from_the_command(command, stem):
    assert order.read_name(None, command).rpartition("-")[0] == stem


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("train.py", "my conf.yaml", "out.txt", "python", "lib/a.py", "lib/.env", "lib/__pycache__/a.pyc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("command", "extras", "sent"),
    [
        (["python", "./train.py", "train.py", "lib", "x" * 5000, "it's"], [], ["train.py"]),
        (["python", "--config=my conf.yaml"], [], ["my conf.yaml"]),
        (["sh", "-c", "cat 'my conf.yaml'&&sh train.py > out.txt"], [], ["my conf.yaml", "train.py"]),
        (["./train.py", "/etc/passwd"], [], ["train.py"]),
        ([], ["lib"], ["lib/a.py"]),
    ],
)
def test_which_files_travel(project, command, extras, sent):
    assert [each.path for each in pack(command, extras, [])] == [f"/workspace/{each}" for each in sent]


def test_a_file_that_is_too_large_is_refused_with_the_way_out_unless_a_volume_has_it(project):
    (data := project / "data.bin").write_bytes(bytes(MAX_BYTES))
    assert len(pack(["cat", "data.bin"], [], [])) == 1
    with pytest.raises(RoadsteadError, match=r"'data.bin' is too large .* --volume.* --no-files"):
        pack(["python", "train.py", "data.bin"], [], [])
    assert pack(["cat", str(data)], [], [str(project)]) == []


def test_too_many_files_and_missing_ones(project):
    for number in range(MAX_FILES):
        (project / f"lib/{number}").touch()
    with pytest.raises(RoadsteadError, match=f"At most {MAX_FILES} files"):
        pack([], ["lib"], [])
    with pytest.raises(RoadsteadError, match="neither a file nor a folder"):
        pack([], ["libs"], [])


def test_a_dry_run_needs_no_cluster(tmp_path):
    result = Roadstead(tmp_path).run("submit", "--dry-run", "--queue=gpus", "--", "echo", "--name=not-ours")
    assert "queue-name: gpus" in result.stdout and "- --name=not-ours" in result.stdout
    assert result.stderr.startswith("Its queue is not checked.")


def test_an_option_after_the_command_is_not_swallowed(tmp_path):
    assert (
        Roadstead(tmp_path).refusal("submit", "python", "a.py", "--gpus=8").startswith("--gpus=8 follows the command")
    )


def test_a_script_that_is_the_program_can_be_run(project):
    assert [each.executable for each in pack(["./train.py", "out.txt"], [], [])] == [True, False]
    (project / "run.sh").write_bytes(b"#!/bin/sh\r\n")
    with pytest.raises(RoadsteadError, match="Windows line endings"):
        pack(["./run.sh"], [], [])


def test_a_full_disk_is_one_sentence(tmp_path):
    with Path("/dev/full").open("w") as full, Roadstead(tmp_path).start("--version", stdout=full) as process:
        assert process.communicate()[1] == "Cannot write: no space left on device; make room, and try again.\n"


def test_help_imports_nothing_that_is_slow_to_load():
    run = subprocess.run([sys.executable, "-Ximporttime", "-m", "roadstead", "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "submit" in run.stdout and "typer" in imported
    assert not imported & {"aiohttp", "asyncio", "msgspec", "rich", "yaml", "jinja2", "cryptography"}
