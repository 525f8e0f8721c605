"""Reads a trace from CSV, from `sacct` output, or from the Standard Workload Format."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from roadstead.api.checks import shown
from roadstead.simulation.traces import cells
from roadstead.simulation.traces.model import MAX_JOBS, Job, SimulationError, Trace
from roadstead.simulation.traces.table import MAX_TITLE_LINES, Table, read_table

MAX_BYTES = 256 * 2**20

_SWF_FIELDS = 18
_NO_LIMIT = {"unlimited", "partition_limit", "invalid", "none", "-", "n/a"}
_TRES = {"cpu": "cpus", "gres/gpu": "gpus", "mem": "memory", "node": "pods"}
_SERIAL_DAYS = range(36526, 73051)  # What spreadsheets count for the years 2000 to 2099.


def read_trace(path: str | Path) -> Trace:
    """The format is told from the content, which may be gzipped. Raises `SimulationError`, which names the line."""
    lines = io.StringIO(_text(Path(path)), newline=None).readlines()
    if len(lines) > 2 * MAX_JOBS:
        raise SimulationError(f"The trace {path} has over {2 * MAX_JOBS} lines; replay a part of it.")
    table = read_table(lines)
    if not (table or _is_swf(lines)):
        raise SimulationError(
            f"No header with the columns submit and runtime is in lines 1 to {min(len(lines), MAX_TITLE_LINES) or 1}"
            f" of {path}; for sacct, use --format=JobID,Submit,Elapsed,Timelimit,Partition,AllocTRES."
        )
    found = list(_table_jobs(table) if table else _swf_jobs(lines))
    if not (jobs := [each for each in found if each]):
        raise SimulationError(f"The trace {path} has no job that ran.")
    notes = [f"{len(found) - len(jobs)} of the trace's jobs never ran, and are left out."] * (len(found) > len(jobs))
    if table and table.ignored:
        notes.append(f"These columns of the trace are not used: {', '.join(map(shown, table.ignored))}.")
    return Trace(jobs, notes)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise SimulationError(f"Cannot read the trace {path}: {getattr(error, 'strerror', None) or error}.") from None
    if len(data) > MAX_BYTES:
        raise SimulationError(f"The trace {path} is over {MAX_BYTES >> 20} MiB; replay a part of it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SimulationError(f"The trace {path} is a workbook; save its sheet as CSV.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")  # What spreadsheets on Windows write.


def _table_jobs(table: Table) -> Iterator[Job | None]:
    """None for a job that never ran."""
    marks, slurm = table.decimal_marks, table.slurm
    length = partial(cells.length, decimal_marks=marks, slurm=slurm)
    number, whole = partial(cells.number, decimal_marks=marks), partial(cells.whole, decimal_marks=marks)
    readers: dict[str, Callable[[str], Any]] = {
        "name": str,
        "queue": str,
        "submit": _submit_reader(table),
        "runtime": length,
        "time_limit": lambda text: None if text.lower() in _NO_LIMIT else length(text) or None,
        "limit_minutes": lambda text: None if text.lower() in _NO_LIMIT else 60 * number(text) or None,
        "priority": whole,
        "pods": whole,
        "gpus": number,
        "cpus": number,
        "memory": partial(cells.size, decimal_marks=marks, slurm=slurm),
    }
    for line, row in table.rows:
        if slurm and "." in row.get("name", ""):
            continue  # A step of a job.
        if (tres := row.pop("tres", "")).endswith("+"):
            raise SimulationError(f"Line {line} of the trace has its TRES cut short; run sacct with --parsable2.")
        row |= {_TRES[name]: text for name, _, text in (t.partition("=") for t in tres.split(",")) if name in _TRES}
        if missing := [name for name in ("submit", "runtime") if name not in row]:
            raise SimulationError(f"Line {line} of the trace has no {missing[0]}.")
        fields: dict[str, Any] = {"name": f"line-{line}"}
        for name, text in row.items():
            try:
                fields["time_limit" if name == "limit_minutes" else name] = readers[name](text)
            except ValueError as error:
                raise SimulationError(f"Line {line} of the trace, column {name}: {error}.") from None
        yield None if slurm and not fields["runtime"] else Job(line=line, **fields)


def _submit_reader(table: Table) -> Callable[[str], float]:
    column = [row["submit"] for _, row in table.rows if "submit" in row]
    if not (column and cells.is_number(column[0])):
        return cells.Calendar(column).read
    values = [float(each.replace(",", ".")) for each in column if cells.is_number(each)]
    if all(_SERIAL_DAYS[0] <= each <= _SERIAL_DAYS[-1] for each in values) and any(each % 1 for each in values):
        raise SimulationError(
            f"Line {table.rows[0][0]} of the trace, column submit: {shown(column[0])} looks like a spreadsheet's count"
            " of days; format the column as dates, or as whole seconds."
        )
    return partial(cells.number, decimal_marks=table.decimal_marks)


def _is_swf(lines: Sequence[str]) -> bool:
    first = next((line.split() for line in lines if line.strip() and not line.lstrip().startswith(";")), [])
    return len(first) == _SWF_FIELDS and all(map(cells.is_number, first))


def _swf_jobs(lines: Sequence[str]) -> Iterator[Job | None]:
    """In this format, -1 stands for what is not known."""
    for line, text in enumerate(lines, 1):
        if not (words := text.partition(";")[0].split()):
            continue
        if len(words) != _SWF_FIELDS or not all(map(cells.is_number, words)):
            raise SimulationError(f"Line {line} of the trace is not {_SWF_FIELDS} numbers, as the lines before it are.")
        _, submit, _, runtime, given, _, _, asked, limit = (float(each.replace(",", ".")) for each in words[:9])
        if runtime <= 0 or max(given, asked) <= 0:
            yield None
            continue
        yield Job(
            name=words[0],
            submit=submit,
            runtime=runtime,
            time_limit=limit if limit > 0 else None,
            queue="" if words[14] == "-1" else words[14],
            cpus=given if given > 0 else asked,
            line=line,
        )
