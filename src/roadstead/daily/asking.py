"""Puts a question to the operator, as the dry run of an Explanation."""

from roadstead.api.model import decode
from roadstead.api.own.explanation import EXPLANATIONS, Answer, Explanation, Question, Schedule
from roadstead.errors import RoadsteadError
from roadstead.kube.client import ApiError, Client, path_of, typed

_UNANSWERED = "The operator has not registered its webhooks; run `roadstead doctor`."


class Unanswerable(RoadsteadError):
    """The operator has turned the question down."""


async def ask(client: Client, namespace: str, question: Question) -> Answer:
    if not (answer := (await _explanation(client, namespace, question)).answer):
        raise RoadsteadError(_UNANSWERED)
    return answer


async def ask_schedule(client: Client, namespace: str, cluster_queue: str) -> Schedule:
    if (schedule := (await _explanation(client, namespace, Question(schedule=cluster_queue))).schedule) is None:
        raise RoadsteadError(_UNANSWERED)
    return schedule


async def _explanation(client: Client, namespace: str, question: Question) -> Explanation:
    body = typed(EXPLANATIONS, {"metadata": {"name": "question"}, "spec": question})
    try:
        reply = await client.request("POST", path_of(EXPLANATIONS, namespace), body, query={"dryRun": "All"})
    except ApiError as error:
        if error.status == 403:
            problem = f"You may not create {EXPLANATIONS.qualified_name} in the namespace {namespace}"
            raise RoadsteadError(f"{problem}; name one of yours with -n, or ask for the batch-user role.") from None
        if error.status == 422:
            cause = error.message.rpartition("denied the request: ")[2].partition(": ")[2]
            raise Unanswerable(f"Cannot explain it: {cause}{'' if cause.endswith('?') else '.'}") from None
        if error.status == 404:
            problem = f"The cluster has no namespace {namespace}, or no Roadstead that explains jobs"
            raise RoadsteadError(f"{problem}; check -n, or run `roadstead doctor`.") from None
        raise
    return decode(reply, Explanation)
