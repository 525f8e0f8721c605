"""Finds the table in a CSV file or in `sacct` output: its separator, its header and its rows."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from roadstead.simulation.traces.model import SimulationError

MAX_TITLE_LINES = 20

_SPELLINGS = {
    "name": ("name", "job", "jobid", "jobidraw", "id", "jobname"),
    "submit": ("submit", "submitted", "submittime", "submittedat", "arrival"),
    "runtime": ("runtime", "duration", "elapsed", "elapsedraw"),
    "time_limit": ("timelimit", "limit", "walltime"),
    "limit_minutes": ("timelimitraw",),
    "queue": ("queue", "partition"),
    "priority": ("priority",),
    "pods": ("pods", "nodes", "nnodes", "allocnodes", "reqnodes"),
    "gpus": ("gpus", "gpu"),
    "cpus": ("cpus", "cpu", "ncpus", "alloccpus", "reqcpus"),
    "memory": ("memory", "mem", "reqmem"),
    "tres": ("alloctres", "reqtres"),
}
_MEANING = {word: meaning for meaning, words in _SPELLINGS.items() for word in words}
_RULE = re.compile(r"-+( +-+)+ *")


class Table(NamedTuple):
    rows: list[tuple[int, dict[str, str]]]
    """Each with its line, and its cells that are not empty by their meaning."""
    slurm: bool
    decimal_marks: str
    ignored: list[str]


def read_table(lines: Sequence[str]) -> Table | None:
    """None if no header is found."""
    for start, line in enumerate(lines[:MAX_TITLE_LINES]):
        ruled = start + 1 < len(lines) and _RULE.fullmatch(lines[start + 1].rstrip("\r\n"))
        for separator in (" ",) if ruled else ",;\t|":
            heads = line.split() if ruled else next(_split([line], separator, start), (0, []))[1]
            if {"submit", "runtime"} <= {_MEANING.get(_word(head)) for head in heads}:
                rows = _columns(lines, start + 1) if ruled else _split(lines[start + 1 :], separator, start + 1)
                return _table(heads, rows, separator, start + 1)
    return None


def _word(head: str) -> str:
    return re.sub(r"\((s|secs?|seconds|utc)\)|[\W_]", "", head.lower())


def _table(heads: list[str], rows: Iterator[tuple[int, list[str]]], separator: str, line: int) -> Table:
    words = [_word(head) for head in heads]
    if twice := next((word for word in words if word in _MEANING and words.count(word) > 1), None):
        raise SimulationError(f"Line {line} of the trace has the column {twice} twice.")
    columns = {
        meaning: words.index(next(word for word in spellings if word in words))
        for meaning, spellings in _SPELLINGS.items()
        if not set(spellings).isdisjoint(words)
    }
    slurm = not {"jobid", "jobidraw"}.isdisjoint(words) and not {"elapsed", "elapsedraw"}.isdisjoint(words)
    if slurm:
        columns.pop("priority", None)  # Slurm works it out from age and shares, which is the job of the policy.
    table = []
    for number, row in rows:
        cells = [each.strip() for each in row]
        if any(cells[len(heads) :]):
            raise SimulationError(f"Line {number} of the trace has {len(cells)} cells, and its header {len(heads)}.")
        if any(cells) and row != heads:
            table.append((number, {name: cells[at] for name, at in columns.items() if at < len(cells) and cells[at]}))
    ignored = [head.strip() for at, head in enumerate(heads) if head.strip() and at not in columns.values()]
    return Table(table, slurm, ".," if separator in ";\t" else ".", ignored)


def _split(lines: Sequence[str], separator: str, before: int) -> Iterator[tuple[int, list[str]]]:
    quote = None if separator == "|" else '"'  # `sacct` quotes nothing.
    reader, last = csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar=quote), 0
    try:
        for row in reader:
            if len(lines) > 1 and reader.line_num == len(lines) > last + 1 and row[-1].endswith("\n"):
                raise csv.Error("a quotation mark is never closed")
            yield before + last + 1, row
            last = reader.line_num
    except csv.Error as error:
        raise SimulationError(f"Line {before + last + 1} of the trace cannot be read: {error}.") from None


def _columns(lines: Sequence[str], rule: int) -> Iterator[tuple[int, list[str]]]:
    """`sacct` without --parsable2 underlines each column, and ends what it cuts short with a plus."""
    spans = [each.span() for each in re.finditer("-+", lines[rule])]
    for number, line in enumerate(lines[rule + 1 :], rule + 2):
        yield number, [line[start:end] for start, end in spans]
