"""How much trouble a wrapper puts up with, and for how long: its annotations over the operator's settings."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TypeVar

from roadstead.api.appwrapper.model import ANNOTATION_PREFIX
from roadstead.api.appwrapper.settings import FaultTolerance
from roadstead.api.checks import did_you_mean, shown
from roadstead.api.duration import parse_duration
from roadstead.api.meta import Object

T = TypeVar("T")


class Tolerance:
    def __init__(self, wrapper: Object, usual: FaultTolerance) -> None:
        annotations = wrapper.metadata.annotations.items()
        self._stated = {k.removeprefix(ANNOTATION_PREFIX): v for k, v in annotations if k.startswith(ANNOTATION_PREFIX)}
        self._known: list[str] = []
        self._remarks: list[str] = []

        ceiling = usual.grace_period_ceiling
        self.admission = self._period("admissionGracePeriodDuration", usual.admission_grace_period, ceiling)
        self.warmup = self._period("warmupGracePeriodDuration", usual.warmup_grace_period, ceiling)
        self.failure = self._period("failureGracePeriodDuration", usual.failure_grace_period, ceiling)
        self.retry_pause = self._period("retryPausePeriodDuration", usual.reset_pause, ceiling)
        self.forceful = self._period("forcefulDeletionGracePeriodDuration", usual.deletion_grace_period, ceiling)
        self.failure_hold = self._period("deletionOnFailureGracePeriodDuration", "0", ceiling)
        self.success_ttl = self._period("successTTLDuration", usual.success_ttl_ceiling, usual.success_ttl_ceiling)
        self.retry_limit = self._read("retryLimit", _number, usual.retry_limit)
        self._terminal = self._read("terminalExitCodes", _numbers, frozenset[int]())
        self._retryable = self._read("retryableExitCodes", _numbers, frozenset[int]())

    def terminal(self, exit_code: int) -> bool:
        return exit_code in self._terminal or bool(self._retryable and exit_code not in self._retryable)

    def remarks(self) -> Iterator[str]:
        """On each annotation that does not do what it says."""
        yield from self._remarks
        for name in sorted(self._stated.keys() - self._known):
            yield f"The annotation {ANNOTATION_PREFIX}{name} means nothing{did_you_mean(name, self._known) or '.'}"

    def _read(self, name: str, parse: Callable[[str], T], usual: T) -> T:
        self._known.append(name)
        try:
            return parse(self._stated[name]) if name in self._stated else usual
        except ValueError as error:
            self._remarks.append(f"The annotation {ANNOTATION_PREFIX}{name} is ignored: {error}.")
            return usual

    def _period(self, name: str, usual: str, ceiling: str) -> timedelta:
        period, most = self._read(name, parse_duration, parse_duration(usual)), parse_duration(ceiling)
        if name in self._stated and not timedelta() <= period <= most:
            limit = ceiling if period > most else "0s"
            self._remarks.append(f"The annotation {ANNOTATION_PREFIX}{name} counts as {limit}, which is the limit.")
        return min(max(period, timedelta()), most)


def _number(text: str) -> int:
    digits = text.strip()
    if not (digits.isascii() and digits.isdecimal() and len(digits) <= 10 and int(digits) < 2**31):
        raise ValueError(f"{shown(text)} is not a whole number from 0 to {2**31 - 1}")
    return int(digits)


def _numbers(text: str) -> frozenset[int]:
    return frozenset(_number(each) for each in text.split(",") if each.strip())
