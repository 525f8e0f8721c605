"""One line in the log for each admission, eviction and finish."""

import logging

from roadstead.api.model import Json
from roadstead.queueing.milestones import Milestone

log = logging.getLogger(__name__)

_LINES = {
    "created": (logging.DEBUG, "Workload created"),
    "reserved": (logging.INFO, "Quota reserved"),
    "admitted": (logging.INFO, "Workload admitted"),
    "ready": (logging.DEBUG, "Pods ready"),
    "evicted": (logging.INFO, "Workload evicted"),
    "released": (logging.DEBUG, "Quota released"),
    "finished": (logging.INFO, "Workload finished"),
}


def log_milestone(milestone: Milestone) -> None:
    level, message = _LINES[milestone.step]
    workload = milestone.workload
    if not log.isEnabledFor(level) or (milestone.step == "reserved" and workload.holds("Admitted")):
        return
    owner = workload.metadata.controller
    fields: Json = {
        "object": workload.key,
        "job": f"{owner.kind}/{owner.name}" if owner else "",
        "queue": milestone.cluster_queue,
        "localQueue": workload.spec.queue_name,
        "reason": milestone.reason,
        "cause": milestone.cause,
    }
    if milestone.step in ("reserved", "admitted"):
        fields["waitedSeconds"] = int(milestone.waited)
    if preemption := milestone.preemption:
        fields |= {"cause": preemption.ground, "preemptor": preemption.preemptor.key}
    log.log(level, message, extra={"fields": fields})
