"""A Job in another cluster. The API server is strict about the status of one that it does not manage."""

from roadstead.api.batch import JOB_CONTROLLER
from roadstead.api.embedded import within
from roadstead.api.kueue.names import MIN_PARALLELISM_ANNOTATION
from roadstead.api.model import Json
from roadstead.queueing.jobs.passage import Passage
from roadstead.queueing.jobs.spelling import read_positive

_TIES = "controller-uid", "batch.kubernetes.io/controller-uid"
_ENDS = "Complete", "Failed"
_FOREBODINGS = "SuccessCriteriaMet", "FailureTarget"


def _pack(job: Json) -> None:
    spec, annotations = job["spec"], job["metadata"]["annotations"]
    least, pods = read_positive(annotations.get(MIN_PARALLELISM_ANNOTATION, "")), spec.get("parallelism", 1)
    if least and least >= min(pods, spec.get("completions", pods)):  # It was admitted here at its minimum.
        del annotations[MIN_PARALLELISM_ANNOTATION]
    if not spec.get("manualSelector"):  # The worker ties the pods to the copy by its own UID.
        spec.pop("selector", None)
        for labels in (job["metadata"]["labels"], within(job, "spec", "template", "metadata", "labels")):
            for key in _TIES:
                labels.pop(key, None)


def _status(job: Json, theirs: Json) -> Json:
    """Nothing in it may have to be taken back when another copy starts from the beginning."""
    own, conditions = job["status"], theirs.get("conditions", [])
    ended = any(each.get("type") in _ENDS and each.get("status") == "True" for each in conditions)
    status = theirs | {name: max(own.get(name, 0), theirs.get(name, 0)) for name in ("succeeded", "failed")}
    status["conditions"] = [each for each in conditions if ended or each.get("type") not in _FOREBODINGS]
    status["uncountedTerminatedPods"] = None
    # While it is suspended, a start would keep its template from being changed.
    may_start = ended or not job["spec"].get("suspend")
    status["startTime"] = own.get("startTime") or (theirs.get("startTime") if may_start else None)
    if status.get("completionTime") and status["startTime"]:
        status["completionTime"] = max(status["completionTime"], status["startTime"])  # The clocks may differ.
    return {name: value for name, value in status.items() if value}


PASSAGE = Passage(JOB_CONTROLLER, left_behind=("spec.ttlSecondsAfterFinished",), pack=_pack, mirror=_status)
