"""The node's pure parts."""

from ipaddress import IPv4Address

import pytest

from roadstead.api.model import from_json
from roadstead.errors import RoadsteadError
from roadstead.local.node.net.egress import HOST_ADDRESS, destination
from roadstead.local.node.net.ingress import Ingress, route
from roadstead.local.node.pods import output
from roadstead.local.node.pods.environment import expand
from roadstead.local.node.pods.output import Output
from roadstead.local.node.sandbox.image import image_of
from roadstead.local.node.sandbox.root import Mount
from roadstead.local.node.terms import Share, parse_share


@pytest.mark.parametrize(
    ("text", "expanded"),
    [("$(A)$(A)", "$(B)$(B)"), ("$$(A)", "$(A)"), ("$$$(B)", "$b"), ("$(C) $A $( $", "$(C) $A $( $"), ("$()", "$()")],
)
def test_references_expand_once(text, expanded):
    assert expand(text, {"A": "$(B)", "B": "b"}) == expanded


def test_the_route_out_spares_link_local_addresses_and_the_clusters_own():
    asked = HOST_ADDRESS, "198.51.100.7", "169.254.0.1", "10.244.0.1", "10.96.0.1"
    assert [destination(IPv4Address(each)) for each in asked] == ["127.0.0.1", "198.51.100.7", None, None, None]


@pytest.mark.parametrize(
    ("host", "path", "service"),
    [
        ("a.localhost", "/api", "exact"),
        ("a.localhost", "/api/x", "prefix"),
        ("a.localhost", "/apix", "root"),
        ("b.localhost", "/api", "wild"),
        ("c.b.localhost", "/", None),
        ("a.localhost.example.com", "/", None),
    ],
)
def test_the_closest_host_and_then_the_longest_path_wins(host, path, service):
    def rule(host, *paths):
        entries = [{"path": p, "pathType": type, "backend": {"service": {"name": name}}} for p, type, name in paths]
        return {"host": host, "http": {"paths": entries}}

    rules = [
        rule("*.localhost", ("/api", "Prefix", "wild")),
        rule("a.localhost", ("/", "Prefix", "root"), ("/api/", "Prefix", "prefix"), ("/api", "Exact", "exact")),
    ]
    found = route(
        [from_json({"metadata": {"name": "i", "namespace": "n"}, "spec": {"rules": rules}}, Ingress)], host, path
    )
    assert (found and found[1].name) == service


def test_a_share_is_a_folder_and_perhaps_a_mode(tmp_path):
    (odd := tmp_path / "a:b").mkdir()
    assert parse_share(f"{odd}/../a:b") == parse_share(f"{odd}:ro") == Share(path=str(odd))
    assert parse_share(f"{odd}:rw").writable
    for bad in ("", ":rw", f"{tmp_path}/none", f"{tmp_path}:/data", "/"):
        with pytest.raises(RoadsteadError, match="Invalid --mount"):
            parse_share(bad)


def test_the_image_has_what_the_path_leads_to_but_not_the_home_folder(tmp_path):
    for folder in ("bin", "project/.venv/bin", "project/state", "python/bin", "tools/lint/bin", "secrets"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "project/.venv/pyvenv.cfg").write_text(f"home = {tmp_path}/python/bin\n")
    (tmp_path / "bin/lint").symlink_to("../tools/lint/bin/lint")
    environ = {"HOME": str(tmp_path), "PATH": f".venv/bin:{tmp_path}/bin:/no/such", "TOKEN": "secret"}
    image = image_of(environ, tmp_path / "project", [], tmp_path / "project/state")
    own = {
        (m.target.removeprefix(f"{tmp_path}/"), m.mode)
        for m in image.mounts
        if m.target.startswith((str(tmp_path), "/work"))
    }
    assert own == {
        *((each, "layer") for each in ("bin", "project/.venv", "python", "tools/lint", "/workspace")),
        ("project", "ro"),
        ("project/state", "hide"),
        ("/workspace/state", "hide"),
    }
    hidden = [each.target for each in image.under([Mount("/claim", "/workspace", "rw")]) if each.mode == "hide"]
    assert hidden == [f"{tmp_path}/project/state"]
    assert image.env == {"HOME": str(tmp_path), "PATH": f"{tmp_path}/project/.venv/bin:{tmp_path}/bin:/no/such"}


async def test_output_is_bounded_and_a_follower_misses_nothing_at_a_turn_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "MAX_BYTES", 100)
    log, followed = Output(tmp_path, 0), []
    log.open()
    lines = iter(range(20))
    async for batch in log.read(follow=True):
        followed += [int(each.text) for each in batch]
        if not batch:
            log.close() if (line := next(lines, None)) is None else log.write(b"%d\n" % line)
    assert followed == list(range(20))
    assert [int(each.text) async for batch in log.read() for each in batch] == list(range(15, 20))
