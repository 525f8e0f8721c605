"""The kinds of job that this operator can queue."""

import logging
from typing import Any

from roadstead.api.kueue.configuration import Configuration
from roadstead.kinds.job.adapter import BatchJob
from roadstead.queueing.jobs.kind import JobKind

log = logging.getLogger(__name__)

BUILT_IN: tuple[JobKind[Any], ...] = (BatchJob(),)


def enabled_kinds(settings: Configuration) -> list[JobKind[Any]]:
    wanted = settings.integrations.frameworks
    if missing := sorted(set(wanted or ()) - {kind.name for kind in BUILT_IN}):
        log.warning("integrations.frameworks names kinds that Roadstead does not queue: %s.", ", ".join(missing))
    return [kind for kind in BUILT_IN if wanted is None or kind.name in wanted]
