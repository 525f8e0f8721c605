"""A request that stores nothing, and shows by its answer whether the API server calls our webhooks, at any replica."""

from roadstead.api.meta import FieldError, Object
from roadstead.kube.admission import Hook, Review, Verdict
from roadstead.kube.client import ApiError, Client, path_of, typed
from roadstead.kube.events import EVENTS

PROBE_LABEL = "roadstead.dev/webhook-probe"
_REACHED = "has passed both of Roadstead's webhooks"


def _stamp(_: Review[Object]) -> Verdict:
    return Verdict(changes={"metadata": {"annotations": {PROBE_LABEL: "seen"}}})


def _report(review: Review[Object]) -> Verdict:
    return Verdict([FieldError("metadata", _REACHED)] if PROBE_LABEL in review.new.metadata.annotations else [])


PROBES = (
    Hook("mutating-probe", EVENTS, _stamp, ("CREATE",), mutating=True),
    Hook("validating-probe", EVENTS, _report, ("CREATE",)),
)


async def probe(client: Client, token: str) -> str:
    """What is wrong with the registration that has this token; empty if nothing is."""
    metadata = {"name": "roadstead-probe", "labels": {PROBE_LABEL: token}}
    event = typed(EVENTS, {"metadata": metadata, "involvedObject": {"kind": "Namespace", "name": "default"}})
    query = {"dryRun": "All", "fieldManager": "roadstead-probe"}
    try:
        await client.request("POST", path_of(EVENTS, "default"), event, query=query)
    except ApiError as error:
        if error.status == 403 and "webhook" not in error.message:
            raise
        return "" if _REACHED in error.message else error.message
    return "it never called them"
