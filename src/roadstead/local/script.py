"""What a simulated pod's annotations tell it to do."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from roadstead.api.pods import Pod

RUNTIME = "roadstead.dev/simulated-runtime"
EXIT_CODE = "roadstead.dev/simulated-exit-code"
SHUTDOWN = "roadstead.dev/simulated-shutdown"

DEFAULT_RUNTIME = timedelta(seconds=5)
MAX_DURATION = timedelta(days=365)

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h)"

T = TypeVar("T")


@dataclass(frozen=True)
class Script:
    runtime: timedelta | None
    """None to run until deleted."""
    exit_code: int
    shutdown: timedelta
    problems: tuple[str, ...]
    """A sentence for each annotation that was ignored."""


def read_script(pod: Pod) -> Script:
    problems = []

    def read(annotation: str, parse: Callable[[str], T | None], expected: str) -> T | None:
        if (text := pod.metadata.annotations.get(annotation)) is None:
            return None
        value = parse(text.strip()) if len(text) <= 64 else None
        if value is None:
            problems.append(f"{annotation} is ignored: {text[:64]!r} is not {expected}.")
        return value

    duration = "a duration of at most a year, such as 30s, 2m or 1h30m"
    runtime = read(RUNTIME, _parse_duration, duration)
    exit_code = read(EXIT_CODE, _parse_exit_code, "a number from 0 to 255")
    shutdown = read(SHUTDOWN, _parse_duration, duration)
    if runtime is None and (exit_code or pod.spec.restart_policy != "Always"):
        runtime = DEFAULT_RUNTIME
    return Script(runtime, exit_code or 0, shutdown or timedelta(), tuple(problems))


def _parse_duration(text: str) -> timedelta | None:
    if not re.fullmatch(f"0|(?:{_PART})+", text):
        return None
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))
    return timedelta(seconds=seconds) if seconds <= MAX_DURATION.total_seconds() else None


def _parse_exit_code(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]+", text) and int(text) <= 255 else None
