"""`roadstead submit`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadstead.cli.completion import priority_names, queue_names
from roadstead.cli.options import Context, Format, Kubeconfig, Namespace, Output
from roadstead.cli.shell import check_namespace, gather, print_json, print_lines, remark
from roadstead.errors import RoadsteadError

if TYPE_CHECKING:
    from rich.text import Text

    from roadstead.api.own.explanation import Answer
    from roadstead.daily.reader import Reader
    from roadstead.daily.submission.luggage import File
    from roadstead.daily.submission.order import Order
    from roadstead.daily.submission.sending import Plan


class Kind(StrEnum):
    JOB = "job"
    TRAINJOB = "trainjob"
    RAYJOB = "rayjob"


def submit(
    invocation: typer.Context,
    command: Annotated[list[str], typer.Argument(metavar="COMMAND", help="What each node runs. Put -- before it.")],
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The job's name; else its script's, with a random ending."),
    ] = None,
    kind: Annotated[
        Kind | None,
        typer.Option(case_sensitive=False, help="What to create; else a job for one node, and a trainjob for more."),
    ] = None,
    nodes: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="How many pods.")] = 1,
    gpus: Annotated[int, typer.Option(min=0, max=1024, metavar="N", help="GPUs on each node.")] = 0,
    cpu: Annotated[str, typer.Option(metavar="AMOUNT", help="CPUs on each node, such as 4 or 500m; 0 for none.")] = "1",
    memory: Annotated[str | None, typer.Option(metavar="AMOUNT", help="Memory on each node, such as 32Gi.")] = None,
    time: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="Stop it after running so long: 90m, 2h, 1d12h or 02:30:00.")
    ] = None,
    image: Annotated[
        str,
        typer.Option(
            "--image",
            metavar="IMAGE",
            envvar="ROADSTEAD_JOB_IMAGE",
            help="The container image; else PyTorch's, or Ray's.",
        ),
    ] = "",
    queue: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            envvar="ROADSTEAD_QUEUE",
            autocompletion=queue_names,
            help="The LocalQueue; else the namespace's default or only one.",
        ),
    ] = "",
    priority: Annotated[
        str, typer.Option(metavar="NAME", autocompletion=priority_names, help="A WorkloadPriorityClass.")
    ] = "",
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=VALUE]", help="A variable; without a value, yours. May be repeated."),
    ] = None,
    volume: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE:PATH[:ro]", help="Mount a claim, or a /folder of the node. May be repeated."),
    ] = None,
    file: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Send this file or folder along too. May be repeated.")
    ] = None,
    no_files: Annotated[
        bool, typer.Option("--no-files", help="Send none of the files that the command names.")
    ] = False,
    annotation: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Put on the job and its pods. May be repeated.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the manifests, and create nothing.")] = False,
    namespace: Namespace = None,
    output: Output = Format.TABLE,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Queue a command, with the small local files that it names, and say when it will start."""
    from roadstead.daily.submission import order as reading
    from roadstead.daily.submission.luggage import pack

    check_namespace(namespace)
    reading.check_text([*command, image, *(env or ()), *(volume or ()), *(file or ()), *(annotation or ())])
    reading.check_program(command[0])
    ours = {each for parameter in invocation.command.params for each in parameter.opts if each.startswith("--")}
    if "--" not in sys.argv and (stray := next((each for each in command if each.partition("=")[0] in ours), None)):
        raise RoadsteadError(
            f"{stray} follows the command; put it before, or if it is the command's, start that with --."
        )
    order = reading.Order(
        kind=str(kind or (Kind.JOB if nodes == 1 else Kind.TRAINJOB)),
        name=reading.read_name(name, command),
        command=command,
        nodes=nodes,
        gpus=gpus,
        cpu=reading.read_amount("cpu", cpu),
        memory="" if memory is None else reading.read_amount("memory", memory),
        seconds=None if time is None else reading.read_time(time),
        image=image.strip(),
        queue=reading.read_reference("queue", queue),
        priority=reading.read_reference("priority", priority),
        env=reading.read_env(env or ()),
        annotations=reading.read_annotations(annotation or ()),
        volumes=reading.read_volumes(volume or ()),
    )
    files = pack(() if no_files else command, file or (), [each.path for each in order.volumes])
    if dry_run:
        _print_manifests(order, files, namespace, output, kubeconfig, context)
    else:
        _send(order, files, namespace, output, kubeconfig, context)


def _print_manifests(
    order: Order, files: list[File], namespace: str | None, output: Format, kubeconfig: Path | None, context: str | None
) -> None:
    from dataclasses import replace

    from roadstead.daily.submission.sending import Plan, plan
    from roadstead.migration.manifests import as_json, as_yaml
    from roadstead.queueing.jobs.policy import DEFAULT_QUEUE

    reached = False

    async def fit(reader: Reader) -> Plan:
        nonlocal reached
        await reader.client.request("GET", "/version")
        reached = True
        return await plan(reader, order, namespace or reader.own_namespace, files)

    try:
        planned, _ = gather(kubeconfig, context, fit)
    except RoadsteadError as error:
        if reached:
            raise
        remark(f"Its queue is not checked. {error}")
        planned = Plan(replace(order, queue=order.queue or DEFAULT_QUEUE), namespace or "default", files)
    if planned.needs_queue:
        remark(f"The queue {planned.order.queue} does not exist yet; the first real submission makes it.")
    if planned.simulated:
        remark(f"It would only be simulated, since {planned.simulated}.")
    print((as_json if output is Format.JSON else as_yaml)(planned.manifests()).rstrip("\n"))


def _send(
    order: Order, files: list[File], namespace: str | None, output: Format, kubeconfig: Path | None, context: str | None
) -> None:
    from roadstead.cli.answers import in_full
    from roadstead.daily.kinds import KINDS
    from roadstead.daily.submission.sending import plan, send, standing

    async def queue_it(reader: Reader) -> tuple[Plan, Answer | None]:
        planned = await plan(reader, order, namespace or reader.own_namespace, files)
        await send(reader.client, planned, remark)
        if output is Format.TABLE:
            print_lines(lambda _: _receipt(planned))
            sys.stdout.flush()
        try:
            return planned, await standing(reader, planned)
        except RoadsteadError as error:  # It is submitted all the same.
            reader.note(str(error))
            return planned, None

    (planned, answer), own_namespace = gather(kubeconfig, context, queue_it)
    if output is Format.JSON:
        about = {"namespace": planned.namespace, "kind": KINDS[order.kind].kind, "name": order.name}
        about["queue"] = planned.order.queue
        sent = {"files": [each.path for each in files], "simulated": bool(planned.simulated)}
        print_json(about | sent | {"explanation": in_full(answer)})
    elif answer:
        print_lines(lambda _: _prospects(planned, answer, own_namespace))


def _receipt(planned: Plan) -> Iterator[Text]:
    from rich.text import Text

    from roadstead.api.duration import roughly
    from roadstead.cli.tables import printable

    order = planned.order
    size = f"{order.nodes} node{'s' * (order.nodes > 1)}"
    size += f" of {order.gpus} GPU{'s' * (order.gpus > 1)}" * bool(order.gpus)
    size += f", for at most {roughly(order.seconds)}" if order.seconds else ""
    yield Text(f"Submitted {order.kind}/{order.name} to the queue {order.queue}: {size}.")
    if names := [each.given for each in planned.files]:
        more = f" and {len(names) - 5} more" * (len(names) > 5)
        yield Text(printable(f"Sent along: {', '.join(names[:5])}{more}."))
    if planned.simulated:
        yield Text(f"It will only be simulated, and its command not run, since {planned.simulated}.", style="yellow")
    elif not order.volumes:
        yield Text("Files that it writes go when its pods do; a --volume keeps them.", style="dim")


def _prospects(planned: Plan, answer: Answer, own_namespace: str) -> Iterator[Text]:
    from rich.text import Text

    from roadstead.cli.answers import outlook_lines

    named = planned.order.name + f" -n {planned.namespace}" * (planned.namespace != own_namespace)
    if answer.cause in ("Fits", "Admitted", "Finished"):
        yield Text("It starts now.", style="bold")
    else:
        yield from outlook_lines(answer, datetime.now(UTC))
        yield Text(f"More:   roadstead explain {named}", style="dim")
    if not planned.simulated:
        yield Text(f"Log:    roadstead logs {named}", style="dim")
