"""The entry point. Each command's module imports what is heavy inside the command, so that `--help` stays quick."""

import errno
import os
import re
import sys
from typing import Annotated

import typer

from roadstead.cli.completion import mend_bash_words
from roadstead.cli.control import cancel, hold, release
from roadstead.cli.dashboard import dashboard
from roadstead.cli.demo.command import demo
from roadstead.cli.explain import explain
from roadstead.cli.install import doctor, install, manifests, uninstall
from roadstead.cli.join import join
from roadstead.cli.listing import jobs, queues
from roadstead.cli.logs import logs
from roadstead.cli.migrate import migrate
from roadstead.cli.run import run
from roadstead.cli.simulate import simulate
from roadstead.cli.submit import submit
from roadstead.cli.up import down, up
from roadstead.cli.usage import usage
from roadstead.errors import RoadsteadError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# All that follows the first word of its command is that command's.
app.command(context_settings={"allow_interspersed_args": False})(submit)
for command in (
    jobs,
    logs,
    explain,
    cancel,
    hold,
    release,
    queues,
    usage,
    dashboard,
    simulate,
    demo,
    up,
    down,
    run,
    manifests,
    install,
    uninstall,
    doctor,
    join,
    migrate,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"roadstead {version('roadstead')}")
        raise typer.Exit


@app.callback()
def _roadstead(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Queue and run AI workloads on Kubernetes."""


def main() -> None:
    arguments = sys.argv[1:]
    ours = arguments.index("--") if "--" in arguments else len(arguments)
    # kubectl takes -o=json too.
    arguments[:ours] = [re.sub("^(-[no])=(?=.)", r"\1", each) for each in arguments[:ours]]
    mend_bash_words()
    try:
        try:
            app(arguments, prog_name="roadstead")
        finally:
            sys.stdout.flush()  # Left to the interpreter's exit, a closed pipe would be reported there.
    except RoadsteadError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            print(f"Cannot write: {os.strerror(error.errno).lower()}; make room, and try again.", file=sys.stderr)
        elif not isinstance(error, BrokenPipeError):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
