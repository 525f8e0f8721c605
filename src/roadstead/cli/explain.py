"""`roadstead explain`."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadstead.cli.listing import check_namespace, print_json, print_lines
from roadstead.cli.options import Context, Format, Kubeconfig, Namespace, Output
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.api.model import Json
    from roadstead.api.own.explanation import Answer
    from roadstead.kube.client import Client

MAX_BYTES = 2**20

_NO_JOBS = (
    *("Namespace", "Service", "ServiceAccount", "ConfigMap", "Secret", "PersistentVolumeClaim", "Role", "RoleBinding"),
    *("ResourceFlavor", "Topology", "Cohort", "ClusterQueue", "LocalQueue", "WorkloadPriorityClass", "TrainingRuntime"),
)
"""What often shares a file with a job."""


def explain(
    job: Annotated[str | None, typer.Argument(metavar="[KIND/NAME]", help="Such as job/train.")] = None,
    file: Annotated[
        Path | None, typer.Option("--filename", "-f", metavar="FILE", help="A job that is not submitted yet.")
    ] = None,
    namespace: Namespace = None,
    output: Output = Format.TABLE,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Say why a job waits, when it will start, and what would start it now."""
    import asyncio
    import json

    from roadstead.cli.answers import answer_lines
    from roadstead.kube.client import Client
    from roadstead.kube.credentials import find_credentials

    if (job is None) == (file is None):
        raise RoadsteadError("Name a job, as in job/train, or a file with -f, but not both.")
    manifest = _read_job(file) if file else None
    stated = manifest["metadata"].get("namespace") if manifest else None
    if stated and namespace and stated != namespace:
        raise RoadsteadError(f"The job in {file} is in the namespace {stated}, not {namespace}; leave out -n.")
    check_namespace(namespace := stated or namespace)
    question = {"manifest": json.dumps(manifest)} if manifest else {"job": job or ""}

    async def connected() -> Answer:
        async with Client(find_credentials(kubeconfig, context)) as client:
            return await _ask(client, namespace or client.credentials.namespace, question)

    answer = asyncio.run(connected())
    if output is Format.JSON:
        print_json(_in_full(answer))
    else:
        print_lines(lambda width: answer_lines(answer, width, datetime.now(UTC)))


def _read_job(path: Path) -> Json:
    from roadstead.api.documents import DocumentError, read_documents

    try:
        with path.open("rb") as file:
            if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise DocumentError(f"it is over {MAX_BYTES >> 20} MiB")
        documents = read_documents(data)
    except OSError as error:
        raise RoadsteadError(f"Cannot read {path}: {error.strerror}.") from None
    except DocumentError as error:
        raise RoadsteadError(f"Cannot use {path}: {error}.") from None
    jobs = [each for each in documents if isinstance(each, dict) and each.get("kind") not in _NO_JOBS]
    if len(jobs) != 1:
        raise RoadsteadError(f"{path} must hold one job, and holds {len(jobs) or 'none'}.")
    metadata = jobs[0].get("metadata")
    if not (isinstance(metadata, dict) and isinstance(metadata.get("namespace") or "", str)):
        raise RoadsteadError(f"The job in {path} has no metadata that can be read.")
    return jobs[0]


async def _ask(client: Client, namespace: str, question: Json) -> Answer:
    from roadstead.api.model import decode
    from roadstead.api.own.explanation import EXPLANATIONS, Explanation
    from roadstead.kube.client import ApiError, path_of, typed

    body = typed(EXPLANATIONS, {"metadata": {"name": "question"}, "spec": question})
    try:
        reply = await client.request("POST", path_of(EXPLANATIONS, namespace), body, query={"dryRun": "All"})
    except ApiError as error:
        if error.status == 403:
            problem = f"You may not create {EXPLANATIONS.qualified_name} in the namespace {namespace}"
            raise RoadsteadError(f"{problem}; name one of yours with -n, or ask for the batch-user role.") from None
        if error.status == 422:
            cause = error.message.rpartition("denied the request: ")[2].partition(": ")[2]
            raise RoadsteadError(f"Cannot explain it: {cause}{'' if cause.endswith('?') else '.'}") from None
        if error.status == 404:
            problem = f"The cluster has no namespace {namespace}, or no Roadstead that explains jobs"
            raise RoadsteadError(f"{problem}; check -n, or run `roadstead doctor`.") from None
        raise
    if not (answer := decode(reply, Explanation).answer):
        raise RoadsteadError("The operator has not registered its webhooks; run `roadstead doctor`.")
    return answer


def _in_full(value: Any) -> Any:
    """With every field, even if it is empty."""
    from msgspec import Struct, structs

    if isinstance(value, Struct):
        return {each.encode_name: _in_full(getattr(value, each.name)) for each in structs.fields(value)}
    return [_in_full(each) for each in value] if isinstance(value, tuple) else None if value == "" else value
