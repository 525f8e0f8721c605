"""`roadstead explain`."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.cli.completion import job_names
from roadstead.cli.options import Context, Format, Kubeconfig, Namespace, Output
from roadstead.cli.shell import check_namespace, gather, print_json, print_lines
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from roadstead.api.model import Json

MAX_BYTES = 2**20

_NO_JOBS = (
    *("Namespace", "Service", "ServiceAccount", "ConfigMap", "Secret", "PersistentVolumeClaim", "Role", "RoleBinding"),
    *("ResourceFlavor", "Topology", "Cohort", "ClusterQueue", "LocalQueue", "WorkloadPriorityClass", "TrainingRuntime"),
)
"""What often shares a file with a job."""


def explain(
    job: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Such as bert, or trainjob/bert.", autocompletion=job_names)
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--filename", "-f", metavar="FILE", help="A job that is not submitted yet.")
    ] = None,
    namespace: Namespace = None,
    output: Output = Format.TABLE,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Say why a job waits, when it will start, and what would start it now."""
    import json

    from roadstead.api.own.explanation import Question
    from roadstead.cli.answers import answer_lines, in_full
    from roadstead.daily.asking import ask

    if (job is None) == (file is None):
        raise RoadsteadError("Name a job, as in job/train, or a file with -f, but not both.")
    manifest = _read_job(file) if file else None
    stated = manifest["metadata"].get("namespace") if manifest else None
    if stated and namespace and stated != namespace:
        raise RoadsteadError(f"The job in {file} is in the namespace {stated}, not {namespace}; leave out -n.")
    check_namespace(namespace := stated or namespace)
    question = Question(manifest=json.dumps(manifest)) if manifest else Question(job=job or "")
    answer, _ = gather(
        kubeconfig, context, lambda reader: ask(reader.client, namespace or reader.own_namespace, question)
    )
    if output is Format.JSON:
        print_json(in_full(answer))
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
