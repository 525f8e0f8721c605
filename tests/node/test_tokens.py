from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from roadstead.api.model import from_json
from roadstead.kube.client import Client
from roadstead.kube.credentials import find_credentials
from roadstead.local.node.objects import Pod, Projected, Projection, Token
from roadstead.local.node.pods.projection import Projector


async def test_a_token_is_replaced_after_four_fifths_of_its_life(team, shared_laptop, tmp_path):
    pod = from_json(team.ready(team.pod("any", "exec sleep 600")), Pod)
    spec = Projected(sources=(Projection(service_account_token=Token(path="token", expiration_seconds=1000)),))
    async with Client(find_credentials(shared_laptop.kubeconfig)) as client:
        projector, began, tokens = Projector(SimpleNamespace(client=client), spec, tmp_path), datetime.now(UTC), []
        for seconds in (0, 700, 900):
            await projector.refresh(pod, "", began + timedelta(seconds=seconds))
            tokens.append((tmp_path / "token").read_text())
    assert tokens[0] == tokens[1] != tokens[2]
    review = {"spec": {"token": tokens[2]}}
    assert team.api.call("POST", "/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]["authenticated"]
