"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from roadstead.cli.completion import namespace_names


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


class Syntax(StrEnum):
    YAML = "yaml"
    JSON = "json"


Kubeconfig = Annotated[
    Path | None,
    typer.Option("--kubeconfig", metavar="FILE", help="The kubeconfig; else $KUBECONFIG, else ~/.kube/config."),
]
Context = Annotated[
    str | None, typer.Option("--context", metavar="NAME", help="The kubeconfig's context; else its current one.")
]
Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", metavar="NAME", help="The namespace.", autocompletion=namespace_names)
]
Output = Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")]
