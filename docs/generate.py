"""Writes docs/reference from the commands and the models themselves.

Run it by `make reference`. A test fails when what it would write differs from what is there.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import typer
from typer.core import TyperArgument, TyperGroup, TyperOption

from roadstead.api.crd import CustomKind
from roadstead.api.kueue.crds import KUEUE_KINDS
from roadstead.api.model import Json
from roadstead.api.own.crds import OWN_KINDS
from roadstead.cli.main import app
from roadstead.installation.plan import make_plan

FOLDER = Path(__file__).parent / "reference"
_NOTICE = "<!-- Written by docs/generate.py from the code; change the code, and run `make reference`. -->"

Parameter = TyperArgument | TyperOption


def files() -> dict[str, str]:
    pages = {"commands.md": _commands(), "api.md": _api()}
    return {name: "\n\n".join([_NOTICE, *paragraphs]) + "\n" for name, paragraphs in pages.items()}


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(each.replace("|", r"\|") for each in cells) + " |"

    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)])


def _code(words: Iterable[str]) -> str:
    return ", ".join(f"`{each}`" for each in words)


# The commands.


def _commands() -> Iterator[str]:
    root = typer.main.get_command(app)
    assert isinstance(root, TyperGroup)
    context = typer.Context(root)
    commands = {name: command for name, command in root.commands.items() if not command.hidden}
    yield "# Command reference"
    yield (
        "`roadstead COMMAND --help` prints the same. [The daily commands](../commands.md) has more on their behaviour,"
        " output and exit status."
    )
    yield _table(("Command", "Does"), ((f"[`{name}`](#{name})", each.help or "") for name, each in commands.items()))
    yield "Without a command:"
    yield _parameters(_shown(root.params), context)
    for name, command in commands.items():
        parameters = _shown(command.params)
        arguments = (_spelling(each, context) for each in parameters if isinstance(each, TyperArgument))
        yield f"## {name}"
        yield command.help or ""
        yield f"```text\n{' '.join(['roadstead', name, *['[OPTIONS]'] * bool(parameters), *arguments])}\n```"
        if parameters:
            yield _parameters(parameters, context)


def _shown(parameters: Iterable[object]) -> list[Parameter]:
    return [each for each in parameters if isinstance(each, Parameter) and not each.hidden]


def _parameters(parameters: Iterable[Parameter], context: typer.Context) -> str:
    rows = ((f"`{_spelling(each, context)}`", _meaning(each), _default(each)) for each in parameters)
    return _table(("Option", "Meaning", "Default"), rows)


def _spelling(parameter: Parameter, context: typer.Context) -> str:
    if isinstance(parameter, TyperArgument):
        return parameter.metavar or parameter.opts[0].upper()
    names = " / ".join(", ".join(sorted(each, key=len)) for each in (parameter.opts, parameter.secondary_opts) if each)
    value = "" if parameter.is_flag else parameter.display_type_rich(ctx=context)
    return f"{names} {value.strip('<>')}" if value else names


def _meaning(parameter: Parameter) -> str:
    sentences, least, most = [parameter.help or ""], parameter.min, parameter.max
    if least is not None:
        sentences.append(f"At least {least:,}." if most is None else f"From {least:,} to {most:,}.")
    elif most is not None:
        sentences.append(f"At most {most:,}.")
    if parameter.envvar:
        sentences.append(f"Also read from `${parameter.envvar}`.")
    return " ".join(sentences)


def _default(parameter: Parameter) -> str:
    if parameter.default is None or parameter.default == "":
        return ""
    if isinstance(parameter, TyperOption) and parameter.is_flag:
        chosen = parameter.opts if parameter.default else parameter.secondary_opts
        return _code(chosen[:1])
    return f"`{parameter.default}`"


# The APIs.


def _api() -> Iterator[str]:
    plan = make_plan()
    sources = [("Always", KUEUE_KINDS), ("Always", OWN_KINDS), *((f"`{e.name}`", e.crds) for e in plan.managed)]
    yield "# API reference"
    yield "## The CRDs"
    yield (
        "Roadstead installs these: always, or while the named kind has the [mode](../kinds.md#modes) `manage`. The"
        " first version is the one that is stored. `kubectl explain KIND.spec` describes each field, and"
        " [Compatibility](../compatibility.md) says what differs from upstream."
    )
    rows = ((*_identity(kind), when) for when, kinds in sources for kind in kinds)
    yield _table(("Kind", "Group", "Versions", "Scope", "Short names", "Installed"), rows)
    for kind in OWN_KINDS:
        schema = kind.versions[0].schema()
        yield f"## {kind.resource.kind}"
        yield f"`{kind.resource.api_version}`. {schema['description']}"
        yield _table(("Field", "Type", "Meaning"), _fields(schema, ""))


def _identity(kind: CustomKind) -> tuple[str, ...]:
    resource = kind.resource
    name = f"[{resource.kind}](#{resource.kind.lower()})" if kind in OWN_KINDS else resource.kind
    versions = ", ".join(f"`{each.resource.version}`{' (deprecated)' * each.deprecated}" for each in kind.versions)
    scope = "Namespace" if resource.namespaced else "Cluster"
    return name, f"`{resource.group}`", versions, scope, _code(kind.short_names)


def _fields(schema: Json, prefix: str) -> Iterator[tuple[str, str, str]]:
    for name, field in schema.get("properties", {}).items():
        if (path := prefix + name) != "metadata":
            yield f"`{path}`", _type(field), field.get("description", "").replace("*", r"\*")
            yield from _fields(field["items"], f"{path}[].") if "items" in field else _fields(field, f"{path}.")


def _type(schema: Json) -> str:
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if "additionalProperties" in schema:
        return f"map of {_type(schema['additionalProperties'])}"
    return "time" if schema.get("format") == "date-time" else str(schema["type"])


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in files().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
