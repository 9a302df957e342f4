"""These tests run the real binary, which `NEXA_BINARY` names, in a folder of their own."""

import socket
import subprocess
from pathlib import Path

import pytest
from clerk_model import ClerkModel
from ledger import Ledger
from model_server import APIS, ModelServer, Talk
from open_project import Project
from postgres_cluster import cluster
from workspace import Workspace


@pytest.fixture
def nexa(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.kill_all()


@pytest.fixture
def postgres_url():
    """The URL of an empty database. `cluster()` can stop, crash and restart its server."""
    return cluster().new_database()


@pytest.fixture
def ledger(nexa):
    """A payment service on loopback. Programs find it with `os.getenv("LEDGER")`."""
    with Ledger() as service:
        nexa.environment["LEDGER"] = service.url
        yield service


@pytest.fixture
def refusing_url():
    """Its port stays bound, so that no other test's server gets it, and never listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture(scope="session")
def killer(tmp_path_factory):
    library = tmp_path_factory.mktemp("killer") / "kill_at_commit.so"
    source = Path(__file__).with_name("kill_at_commit.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return str(library)


@pytest.fixture
def clerk(nexa):
    with ClerkModel() as model:
        nexa.environment |= {"OPENAI_BASE_URL": model.base_url, "NEXA_MODEL": "clerk"}
        yield model


@pytest.fixture
def project(nexa):
    """For Open Programs: `env.json`, and the scripted model that it names."""
    with ModelServer() as server:
        yield Project(nexa, server)


@pytest.fixture(params=[f"{api}-{mode}" for api in APIS for mode in ("whole", "streamed")])
def talk(request, nexa):
    """A model on loopback, once for each API, streamed and not."""
    api, mode = request.param.split("-")
    with ModelServer() as server:
        yield Talk(nexa, server, api, mode == "streamed")
