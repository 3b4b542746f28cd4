"""deploy/systemd, read by systemd-analyze. test_quickstart.py runs the units' commands."""

import re
import shutil

import pytest

from filterd.server.settings import load_settings
from tests.support import needs
from tests.support.docs import doc_block, run_shell
from tests.support.programs import PROJECT, SCRIPTS

UNITS = PROJECT / "deploy/systemd"
SERVICES = sorted(path.name for path in UNITS.glob("*.service"))


@pytest.fixture
def installed(tmp_path):
    needs.program("systemd-analyze")
    for unit in (*UNITS.glob("*.service"), *UNITS.glob("*.timer")):
        (tmp_path / unit.name).write_text(
            unit.read_text().replace("/opt/filterd/bin", str(SCRIPTS))
        )
    for name in SERVICES:
        (tmp_path / f"{name}.d").mkdir()
        shutil.copy(UNITS / "hardening.conf", tmp_path / f"{name}.d")
    return tmp_path


def test_the_units_are_sound(installed):
    needs.program("rsync")
    assert run_shell("systemd-analyze verify --man=no ./*.service ./*.timer 2>&1", installed) == ""


@pytest.mark.parametrize("name", SERVICES)
def test_each_service_is_confined(name, installed):
    report = run_shell(f"systemd-analyze security --offline=true ./{name}", installed)
    exposure = float(re.search(r"Overall exposure level for \S+ (\d+\.\d)", report)[1])
    print(name, exposure)
    assert exposure <= 2.0


def test_the_publisher_runs_the_documented_command():
    assert (
        doc_block("publish").replace("mx2", "%i")
        in (UNITS / "filterd-publish@.service").read_text()
    )


def test_the_settings_load_with_their_examples_too(tmp_path):
    text = (UNITS / "filterd.toml").read_text()
    assert load_settings({"config": UNITS / "filterd.toml"}).listen is None
    (tmp_path / "all.toml").write_text(re.sub(r"# (\w+ = )", r"\1", text))
    assert load_settings({"config": tmp_path / "all.toml"}).spamd.port == 783
