import os
import re
import signal
import tempfile

import pytest

from roadstead.cli.demo import story
from roadstead.cli.demo.performance import perform
from roadstead.errors import RoadsteadError
from tests.support.processes import processes_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("programs")

SHOW_CURSOR, HIDE_CURSOR = b"\x1b[?25h", b"\x1b[?25l"


def assert_nothing_is_left(roadstead):
    assert processes_in(roadstead.home) == {}
    assert list(roadstead.temporary.iterdir()) == []


def test_the_story_is_told_in_plain_lines_and_drawn_on_a_terminal(roadstead):
    with roadstead.start("demo") as piped, roadstead.on_terminal("demo") as (live, drawn):
        lines, errors = piped.communicate()
        assert (piped.returncode, errors) == (0, "")
        assert (live.communicate()[1], live.returncode) == ("", 0)
    assert_nothing_is_left(roadstead)

    plot = (
        "vision starts detector on 8 of its own GPUs",
        "vision starts sweep-2, borrowing 8 GPUs that speech leaves idle",
        "speech submits transcriber, but every GPU is taken",
        "speech reclaims 8 GPUs: sweep-2 is preempted",
        "speech starts transcriber on 8 of its own GPUs",
        "sweep-2 starts again",
        "All 6 jobs finished",
    )
    assert re.search(".*".join(plot), lines, re.DOTALL), lines
    assert "\x1b" not in lines

    picture = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", drawn.decode())
    for row in (
        "vision +█{16}▒{16} +16 of 16 +16",
        "sweep-2 +vision +8 +━+─+ +Running on borrowed GPUs",
        "sweep-2 +vision +8 +─{16} +Preempted, waiting",
        "sweep-2 +vision +8 +━{16} +Finished",
    ):
        assert re.search(row, picture), row
    last_frame, _, _ = picture[picture.rindex("Roadstead  ") :].partition("The cluster is gone")
    assert "All 6 jobs finished" in last_frame
    assert len(last_frame.strip().splitlines()) <= 24


@pytest.mark.parametrize(
    ("number", "program"),
    [
        (signal.SIGINT, "etcd"),
        (signal.SIGTERM, "run --local"),
        pytest.param(signal.SIGHUP, "kube-scheduler", marks=pytest.mark.thorough),
    ],
)
def test_a_signal_during_the_start_leaves_nothing(roadstead, number, program):
    with roadstead.start("demo") as demo:
        eventually(lambda: any(program in line for line in processes_in(roadstead.home).values()), timeout=120)
        os.killpg(demo.pid, number)
        assert (demo.communicate()[1], demo.returncode) == ("", 128 + number)
    assert_nothing_is_left(roadstead)


def test_ctrl_c_held_down_in_mid_story_leaves_nothing_and_gives_the_cursor_back(roadstead):
    with roadstead.on_terminal("demo") as (demo, drawn):
        eventually(lambda: b"Running" in drawn, timeout=120)

        def press_until_clean():
            os.killpg(demo.pid, signal.SIGINT)
            return not any(roadstead.temporary.iterdir())

        eventually(press_until_clean, interval=0.01)
        assert demo.wait() != 0
    assert_nothing_is_left(roadstead)
    assert drawn.rindex(SHOW_CURSOR) > drawn.rindex(HIDE_CURSOR)


def test_a_reader_that_goes_away_ends_the_demo_quietly(roadstead):
    with roadstead.start("demo") as demo:
        assert any("Starting" in line for line in demo.stdout)
        demo.stdout.close()
        assert (demo.stderr.read(), demo.wait()) == ("", 1)
    assert_nothing_is_left(roadstead)


async def test_a_story_that_does_not_happen_is_an_error(roadstead, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(roadstead.temporary))
    monkeypatch.setattr(story, "EARLY", story.EARLY[:1])
    with pytest.raises(RoadsteadError, match=r"^The demo went wrong: vision borrowed no GPUs;"):
        await perform()
    assert_nothing_is_left(roadstead)
