"""Reads kubeconfig files as kubectl does: several are merged, and the first to name a thing wins."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from roadstead.api.checks import did_you_mean, shown
from roadstead.api.documents import DocumentError, read_documents
from roadstead.api.model import Json, Model, from_json
from roadstead.errors import RoadsteadError

MAX_BYTES = 16 * 1024 * 1024

_REDACTIONS = ("DATA+OMITTED", "REDACTED")
_FOR_A_WORKER = Path("of the worker")
_UNSAFE = {
    "exec": "names a program to run",
    "auth-provider": "names a plug-in to run",
    **dict.fromkeys(("tokenFile", "client-certificate", "client-key", "certificate-authority"), "names a local file"),
    **dict.fromkeys(("username", "password"), "is basic authentication"),
    "insecure-skip-tls-verify": "would trust any server",
}

SectionT = TypeVar("SectionT", bound=Model)


class KubeconfigError(RoadsteadError):
    pass


class UnsafeKubeconfig(KubeconfigError):
    pass


class Extension(Model):
    name: str = ""
    extension: Any = None


class Cluster(Model, rename="kebab"):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: bytes = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: tuple[Extension, ...] = ()


class Variable(Model):
    name: str
    value: str = ""


class ExecPlugin(Model):
    command: str
    api_version: str = "client.authentication.k8s.io/v1"
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = "IfAvailable"


class AuthProvider(Model):
    name: str = ""


class User(Model, rename="kebab"):
    client_certificate: str = ""
    client_certificate_data: bytes = b""
    client_key: str = ""
    client_key_data: bytes = b""
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    as_user: str = msgspec.field(default="", name="as")
    as_groups: tuple[str, ...] = ()
    exec: ExecPlugin | None = None
    auth_provider: AuthProvider | None = None


class _Context(Model):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(Model):
    """Its section is decoded only if it is chosen, so that a broken context does not spoil the others."""

    name: str = ""
    cluster: Json = {}
    user: Json = {}
    context: Json = {}


class _File(Model, rename="kebab"):
    current_context: str = ""
    clusters: tuple[_Entry, ...] = ()
    users: tuple[_Entry, ...] = ()
    contexts: tuple[_Entry, ...] = ()


@dataclass(frozen=True)
class Destination:
    """One context of a kubeconfig. Its paths are absolute."""

    cluster: Cluster
    user: User
    namespace: str = "default"


def kubeconfig_paths(given: Path | None) -> list[Path]:
    """The files to read: the one given, else those in $KUBECONFIG, else the usual one."""
    if given:
        return [given]
    listed = [Path(each) for each in os.environ.get("KUBECONFIG", "").split(os.pathsep) if each]
    return listed or [Path.home() / ".kube" / "config"]


def read_kubeconfig(paths: Sequence[Path], context: str | None = None) -> Destination:
    files = {path.absolute(): _parse(read_bounded(path), path) for path in paths if os.path.exists(path)}  # noqa: PTH110 (never raises)
    if not files:
        where = " or ".join(map(str, paths))
        raise KubeconfigError(
            f"There is no kubeconfig at {where}; give one with --kubeconfig, or start a cluster with `roadstead up`."
        )
    return _destination(files, context)


def self_contained(data: bytes) -> Destination:
    """From a kubeconfig whose author must not get to run programs here, nor to have our files sent to their server."""
    file = _parse(data, _FOR_A_WORKER)
    for sort, entries in (("user", file.users), ("cluster", file.clusters)):
        for entry in entries:
            for key, what in _UNSAFE.items():
                if getattr(entry, sort).get(key):
                    raise UnsafeKubeconfig(
                        f"The kubeconfig's {sort} {shown(entry.name)} has {key}, which {what}; use a token or"
                        " certificates that are in the kubeconfig itself, as `roadstead join` does."
                    )
    return _destination({_FOR_A_WORKER: file}, None)


def _destination(files: dict[Path, _File], context: str | None) -> Destination:
    where = " or ".join(map(str, files))
    name = context or next((file.current_context for file in files.values() if file.current_context), "")
    if not name:
        way_out = "set current-context" if _FOR_A_WORKER in files else "choose one with --context"
        raise KubeconfigError(f"The kubeconfig {where} has no current context; {way_out}.")

    chosen, _ = _section(files, "context", name, _Context)
    cluster, folder = _section(files, "cluster", chosen.cluster, Cluster)
    cluster = cluster.replace(certificate_authority=_beside(folder, cluster.certificate_authority))
    user, folder = _section(files, "user", chosen.user, User) if chosen.user else (User(), folder)
    paths_of_user = ("client_certificate", "client_key", "token_file")
    user = user.replace(**{field: _beside(folder, getattr(user, field)) for field in paths_of_user})
    if user.exec and os.sep in user.exec.command:
        user = user.replace(exec=user.exec.replace(command=_beside(folder, user.exec.command)))
    return Destination(cluster, user, chosen.namespace or "default")


def read_bounded(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise _unusable(path, (getattr(error, "strerror", None) or str(error)).lower()) from None
    if len(data) > MAX_BYTES:
        raise _unusable(path, f"it is larger than {MAX_BYTES // 2**20} MiB")
    return data


def _parse(data: bytes, path: Path) -> _File:
    try:
        return from_json(next(iter(read_documents(data)), {}), _File)
    except (DocumentError, msgspec.DecodeError, UnicodeError) as error:
        raise _unusable(path, str(error)) from None


def _section(files: dict[Path, _File], sort: str, name: str, model: type[SectionT]) -> tuple[SectionT, Path]:
    """The first context, cluster or user of that name, and the folder that its paths are relative to."""
    entries = [(entry, path) for path, file in files.items() for entry in getattr(file, f"{sort}s")]
    for entry, path in entries:
        if entry.name == name:
            try:
                return from_json(_tidied(getattr(entry, sort)), model), path.parent
            except (DocumentError, msgspec.DecodeError) as error:
                raise _unusable(path, f"in the {sort} {shown(name)}: {error}") from None
    hint = did_you_mean(name, [entry.name for entry, _ in entries]) or "; `kubectl config view` shows what it has."
    raise KubeconfigError(f"The kubeconfig {' or '.join(map(str, files))} has no {sort} {shown(name)}{hint}")


def _tidied(section: Json) -> Json:
    if any(value in _REDACTIONS for value in section.values()):
        raise DocumentError("its secrets are left out; save it again with `kubectl config view --raw`")
    # Base64 is often pasted with the line breaks that `base64` puts in.
    return {
        name: "".join(value.split()) if name.endswith("-data") and isinstance(value, str) else value
        for name, value in section.items()
    }


def _beside(folder: Path, path: str) -> str:
    return str(folder / path) if path else ""


def _unusable(path: Path, problem: str) -> KubeconfigError:
    way_out = "" if "; " in problem or path == _FOR_A_WORKER else "; correct it or give another with --kubeconfig"
    return KubeconfigError(f"Cannot use the kubeconfig {path}: {problem}{way_out}.")
