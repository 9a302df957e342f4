"""A program outside the checkout builds against the installed library, and runs."""

import json
import shutil
from pathlib import Path

import pytest
from commands import run
from workspace import BINARY, REPOSITORY

EXAMPLE = REPOSITORY / "examples/embed"


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Holds `prefix`, which was moved after Nexa was installed in it, and the example's `build`."""
    folder = tmp_path_factory.mktemp("embed")
    run("cmake", "--install", Path(BINARY).parent, "--prefix", folder / "staged", cwd=folder)
    prefix = (folder / "staged").rename(folder / "prefix")
    shutil.copytree(EXAMPLE, folder / "source")
    run("cmake", "-S", "source", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    run("cmake", "--build", "build", cwd=folder)
    return folder


def test_nothing_leads_back_to_the_checkout(place):
    assert str(REPOSITORY) not in (place / "build/build.ninja").read_text()


def test_the_example_waits_for_the_command_and_pays_each_order_once(place, tmp_path):
    shop, nexa = place / "build/shop", place / "prefix/bin/nexa"
    shutil.copy(EXAMPLE / "shop.nx", tmp_path)
    assert run(shop, cwd=tmp_path, code=1) == "paying back A-17\nwaiting_approval\n"

    (item,) = json.loads(run(nexa, "show", "refunds", "--json", cwd=tmp_path))["pending"]
    assert "the shop" in run(nexa, "approve", "refunds", item["id"], cwd=tmp_path)

    assert run(shop, cwd=tmp_path) == "paying back A-18\nall settled\n"
    assert run(shop, cwd=tmp_path) == "all settled\n"


def test_a_program_with_errors_is_refused_with_their_places(place, tmp_path):
    (tmp_path / "shop.nx").write_text("flow main { refnud() }")
    assert "shop.nx:1:13: error" in run(place / "build/shop", cwd=tmp_path, code=2)
