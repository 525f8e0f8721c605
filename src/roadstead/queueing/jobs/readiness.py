"""The PodsReady condition. The timeouts that hang on it, and its reset on release, are the Workload controller's."""

from roadstead.queueing.revision import Revision


def report_readiness(revision: Revision, ready: bool) -> None:
    """Absent counts as WaitForStart, so nothing is written for a job until its pods have first been ready."""
    workload = revision.workload
    if not workload.holds("Admitted") or workload.holds("Evicted"):
        return
    said = workload.condition("PodsReady")
    if ready == bool(said and said.holds):
        return
    if not ready:
        revision.set("PodsReady", False, "WaitForRecovery", "Its pods were all ready, but some no longer are")
    elif said and said.reason == "WaitForRecovery":
        revision.set("PodsReady", True, "Recovered", "Its pods are all ready again")
    else:
        revision.set("PodsReady", True, "Started", "Its pods are all ready")
