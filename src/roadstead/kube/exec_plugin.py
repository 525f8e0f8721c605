"""Asks a kubeconfig's exec plugin, such as `aws eks get-token` or kubelogin, for credentials."""

import asyncio
import os
import sys
from datetime import datetime

import msgspec

from roadstead.api.model import Json, Model, decode, encode
from roadstead.kube.kubeconfig import Cluster, ExecPlugin, KubeconfigError

TIMEOUT = 300  # Long enough for a person to log in through a browser.


class Grant(Model):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _Answer(Model):
    status: Grant


async def run_plugin(plugin: ExecPlugin, cluster: Cluster) -> Grant:
    interactive = plugin.interactive_mode != "Never" and sys.stdin is not None and sys.stdin.isatty()
    spec = {"interactive": interactive} | ({"cluster": _described(cluster)} if plugin.provide_cluster_info else {})
    question = encode({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}).decode()
    who = f"The kubeconfig's credential plugin {plugin.command}"
    try:
        process = await asyncio.create_subprocess_exec(
            plugin.command,
            *plugin.args,
            env={**os.environ, **{each.name: each.value for each in plugin.env}, "KUBERNETES_EXEC_INFO": question},
            stdin=None if interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,  # Its standard error stays ours: that is where it asks people to log in.
        )
    except (OSError, ValueError) as error:
        hint = " ".join(plugin.install_hint.split()).rstrip(".") or "install it, or correct the kubeconfig"
        raise KubeconfigError(f"{who} cannot be run ({getattr(error, 'strerror', error)}); {hint}.") from None
    try:
        async with asyncio.timeout(TIMEOUT):
            output, _ = await process.communicate()
    except TimeoutError:
        raise KubeconfigError(f"{who} gave no answer in {TIMEOUT} s; run it by hand to see why.") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise KubeconfigError(f"{who} ended with status {process.returncode}; log in again, or run it to see why.")
    try:
        grant = decode(output, _Answer).status
    except msgspec.DecodeError as error:
        raise KubeconfigError(f"{who} printed no ExecCredential ({error}); run it by hand to see why.") from None
    if not (grant.token or grant.client_certificate_data):
        raise KubeconfigError(f"{who} gave neither a token nor a certificate; log in again.")
    return grant


def _described(cluster: Cluster) -> Json:
    settings = (each.extension for each in cluster.extensions if each.name == "client.authentication.k8s.io/exec")
    fields = {
        "server": cluster.server,
        "certificate-authority-data": cluster.certificate_authority_data,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "tls-server-name": cluster.tls_server_name,
        "proxy-url": cluster.proxy_url,
        "config": next(settings, None),
    }
    return {name: value for name, value in fields.items() if value}
