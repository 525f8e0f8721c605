"""A TrainJob whose command is just `tune run` has its recipe and its configuration chosen for it."""

from typing import Literal

from roadstead.api.checks import shown
from roadstead.api.embedded import plain
from roadstead.api.trainer.runtime import NODE
from roadstead.kinds.templates import container
from roadstead.kinds.trainer.draft import PORT, Draft, Unrenderable

ENTRY_POINT = ("tune", "run")
RUNTIME_SETTINGS = ("output_dir", "tokenizer.path", "tokenizer.merges_file", "checkpointer.checkpoint_dir")
"""These follow from where the initializers put the model, so they are the runtime's to set."""

Method = Literal["full", "lora", "qlora"]

_COMMON = {"full_single_device", "full", "lora_single_device", "lora"}
_CONFIGS = {
    "llama3_2/1B": _COMMON | {"qlora_single_device"},
    "llama3_2/3B": _COMMON | {"qlora_single_device"},
    "llama3_3/70B": _COMMON | {"qlora_single_device", "qlora", "full_multinode"},
    "qwen2_5/1.5B": _COMMON,
}


def is_asked_for(draft: Draft) -> bool:
    return draft.trainer.command == ENTRY_POINT


def command(draft: Draft, processes: int) -> list[str]:
    """`processes` is for one node."""
    for index, argument in enumerate(draft.trainer.args):
        if (setting := argument.partition("=")[0]) in RUNTIME_SETTINGS:
            raise Unrenderable(f"spec.trainer.args[{index}]", f"{setting} is set by the runtime")
    model, method, alone = (
        _model(draft.job.spec.runtime_ref.name),
        _method(draft.trainer.args),
        draft.nodes * processes <= 1,
    )
    config = method + ("_multinode" if draft.nodes > 1 else "_single_device" if alone else "")
    if config not in _CONFIGS[model]:
        field = "numNodes" if draft.nodes > 1 else "args"
        where = "several nodes" if draft.nodes > 1 else "one device" if alone else "several devices"
        raise Unrenderable(f"spec.trainer.{field}", f"torchtune has no {method} fine-tuning of {model} on {where}")
    recipe = f"{'full' if method == 'full' else 'lora'}_finetune_{'single_device' if alone else 'distributed'}"
    rendezvous = [] if alone else [f"--rdzv_endpoint={draft.host(draft.training_job())}:{PORT}"]
    return [*ENTRY_POINT, *rendezvous, recipe, "--config", f"{model}_{config}", *_runtime_settings(draft)]


def _model(runtime: str) -> str:
    """`torchtune-llama3.2-1b` gives `llama3_2/1B`."""
    match runtime.split("-"):
        case [_, family, size] if (model := f"{family.replace('.', '_')}/{size.upper()}") in _CONFIGS:
            return model
    problem = f"{shown(runtime)} names none of the models that `tune run` is set up for: {', '.join(_CONFIGS)}"
    raise Unrenderable("spec.runtimeRef.name", problem)


def _method(arguments: tuple[str, ...]) -> Method:
    settings = {name: value.strip().lower() for name, _, value in (each.partition("=") for each in arguments)}
    if settings.get("model.quantize_base") == "true" and settings.get("model.use_dora") != "true":
        return "qlora"
    return "lora" if "model.lora_attn_modules" in settings else "full"


def _runtime_settings(draft: Draft) -> list[str]:
    name = draft.training_job().name
    original = next(each for each in draft.runtime.spec.template.spec.replicated_jobs if each.name == name)
    node = container(plain(original.view.spec.template), NODE) or {}
    return [each for each in node.get("command", ()) if each.partition("=")[0] in RUNTIME_SETTINGS]
