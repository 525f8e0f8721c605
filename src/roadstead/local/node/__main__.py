"""`python -m roadstead.local.node FOLDER TERMS`, as `launcher` starts it."""

import sys
from pathlib import Path

from roadstead.api.model import decode, encode
from roadstead.local.files import write_private
from roadstead.local.node.sandbox import linux
from roadstead.local.node.terms import REPORT, Report, Terms


def _main(folder: Path, terms: Terms) -> None:
    def report(outcome: Report) -> None:
        write_private(folder / REPORT, encode(outcome))

    try:
        linux.become(0, 0)  # Before any import could start a thread.
        linux.own_mounts()
    except OSError as error:
        problem = (
            f"Every pod is simulated, because this machine forbids user namespaces ({error.strerror});"
            " to run pods, allow them as docs/node.md describes."
        )
        return report(Report(problem=problem))

    from roadstead.local.node.main import run_node

    return run_node(folder, terms, report)


_main(Path(sys.argv[1]), decode(sys.argv[2].encode(), Terms))
