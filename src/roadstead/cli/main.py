"""The entry point. Each command's module imports what is heavy inside the command, so that `--help` stays quick."""

import os
import re
import sys
from typing import Annotated

import typer

from roadstead.cli.demo.command import demo
from roadstead.cli.explain import explain
from roadstead.cli.install import doctor, install, manifests, uninstall
from roadstead.cli.join import join
from roadstead.cli.listing import jobs, queues
from roadstead.cli.migrate import migrate
from roadstead.cli.run import run
from roadstead.cli.simulate import simulate
from roadstead.cli.up import down, up
from roadstead.cli.usage import usage
from roadstead.errors import RoadsteadError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo,
    up,
    down,
    run,
    queues,
    jobs,
    explain,
    usage,
    simulate,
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
    arguments = [re.sub("^(-[no])=(?=.)", r"\1", each) for each in sys.argv[1:]]  # kubectl takes -o=json too.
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
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
