import json
import logging
import os
import subprocess
import sys
import threading

import pytest

from roadstead.operator import logs
from roadstead.operator.logs import BackgroundHandler, JsonFormatter

PROGRAM = """
import logging, sys
from roadstead.operator.logs import logging_to_stderr
with logging_to_stderr(sys.argv[1], sys.argv[2] or None):
    log = logging.getLogger("roadstead.test")
    logging.getLogger("library").debug("chatter")
    log.debug("detail")
    log.info("two\\nlines \\x1b[2J \\udcff", extra={"fields": {"queue": "main", "reason": ""}})
    try:
        1 / 0
    except ZeroDivisionError:
        log.exception("failed")
"""


def logged(level="info", format="", *, terminal=False):
    ours, theirs = os.openpty() if terminal else os.pipe()
    try:
        subprocess.run([sys.executable, "-c", PROGRAM, level, format], stderr=theirs, check=True, timeout=60)
        os.close(theirs)
        return os.read(ours, 65536).decode().splitlines()
    finally:
        os.close(ours)


@pytest.mark.parametrize(("format", "terminal"), [("", False), ("json", True)])
def test_programs_get_one_object_a_line(format, terminal):
    told, failed = map(json.loads, logged(format=format, terminal=terminal))
    assert told.pop("time").endswith("Z")
    message = "two\nlines \x1b[2J \\udcff"
    assert told == {"level": "info", "logger": "roadstead.test", "message": message, "queue": "main"}
    assert failed["exception"].startswith("Traceback") and "ZeroDivisionError" in failed["exception"]


@pytest.mark.parametrize(("format", "terminal"), [("", True), ("text", False)])
def test_people_get_lines_that_cannot_steer_their_terminal(format, terminal):
    told, failed, trace, *_ = logged(format=format, terminal=terminal)
    assert told.endswith(r"INFO    two\nlines \x1b[2J \udcff queue=main")
    assert failed.endswith("ERROR   failed") and trace.startswith("Traceback")


def test_the_level_chooses_among_our_own_lines():
    assert json.loads(logged("debug")[0])["message"] == "detail"
    assert [json.loads(line)["message"] for line in logged("error")] == ["failed"]


def test_a_reader_who_falls_behind_holds_nothing_up_and_is_told_what_was_lost(monkeypatch):
    monkeypatch.setattr(logs, "MAX_WAITING", 100)
    reading, writing = os.pipe()
    handler = BackgroundHandler(writing)
    handler.setFormatter(JsonFormatter())

    def log_far_more_than_a_pipe_holds():
        for _ in range(1000):
            handler.handle(logging.makeLogRecord({"msg": "x" * 2000, "levelname": "INFO"}))

    logger = threading.Thread(target=log_far_more_than_a_pipe_holds, daemon=True)
    logger.start()
    logger.join(30)
    assert not logger.is_alive()

    written = dropped = 0
    with os.fdopen(reading) as lines:
        while written + dropped < 1000:
            count, told, _ = json.loads(lines.readline())["message"].partition(" lines were dropped")
            written, dropped = (written, dropped + int(count)) if told else (written + 1, dropped)
    os.close(writing)
    assert written + dropped == 1000 and written and dropped


def test_a_peer_that_hangs_up_during_tls_is_no_error_but_the_loops_other_faults_are():
    program = """
import logging
from roadstead.operator.logs import logging_to_stderr
closed = RuntimeError("unable to perform operation on <TCPTransport closed=True>; the handler is closed")
with logging_to_stderr("info", "json"):
    log = logging.getLogger("asyncio")
    log.error("Fatal error on SSL protocol\\nprotocol: hung up", exc_info=closed)
    log.error("Fatal error on SSL protocol", exc_info=RuntimeError("another"))
    log.error("Exception in callback", exc_info=closed)
"""
    lines = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr.splitlines()
    assert [json.loads(each)["message"] for each in lines] == ["Fatal error on SSL protocol", "Exception in callback"]
