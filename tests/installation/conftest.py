from pathlib import Path

import pytest

import roadstead
from tests.installation.site import Site
from tests.support.laptop import laptop
from tests.support.tools import Tools


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return Tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture(scope="package")
def site(programs, tmp_path_factory):
    """The tests share it. Each leaves the operator either uninstalled, or running with the default settings."""
    with laptop(programs) as machine:
        machine.up("--no-operator", "--fleet=racks=1,nodes=1", f"--mount={Path(roadstead.__file__).parents[1]}")
        yield Site(machine, tmp_path_factory.mktemp("home"))


@pytest.fixture
def installed(site):
    if not site.deployment():
        site("install")
    yield site
    site.check_logs()


@pytest.fixture
def uninstalled(site):
    if site.hooks():
        site("uninstall")
    return site
