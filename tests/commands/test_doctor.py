import re
import shutil
import sys

import pytest

from filterd.doctor.accounts import check_access
from filterd.server.settings import Settings
from tests.support import needs
from tests.support.adapters import running_adapters
from tests.support.next_server import next_server
from tests.support.programs import HOST, attempt, free_port


def doctor(*flags):
    done = attempt("filterd", "doctor", *flags)
    lines = re.findall(r"^(ok|note|FAULT) +(next server|\S+) +(.*)", done.stdout, re.MULTILINE)
    assert done.returncode == any(level == "FAULT" for level, _topic, _text in lines), done.stderr
    return {topic: f"{level} {text}" for level, topic, text in lines}


@pytest.fixture
def flags(tmp_path, sink):
    ports = "--listen", f"{HOST}:{free_port()}", "--relay", f"{HOST}:{sink.port}"
    return *ports, "--state", tmp_path / "state"


def test_before_the_first_start_nothing_is_wrong_made_or_delivered(flags, tmp_path, sink):
    found = doctor(*flags)
    assert {topic: text.split()[0] for topic, text in found.items()} == {
        **dict.fromkeys(["settings", "scoring", "next server"], "ok"),
        **dict.fromkeys(["state", "model", "listen"], "note"),
    }
    assert not sink.messages
    assert not list(tmp_path.iterdir())


def test_a_running_daemon_is_known_on_each_port(tmp_path, sink, sample_model):
    with running_adapters(tmp_path, relay_port=sink.port) as daemon:
        ports = {"listen": daemon.port, "relay": sink.port, "metrics": daemon.metrics_port}
        ports |= {"milter": daemon.milter_port, "spamd": daemon.spamd_port}
        flags = [f"--{name}={HOST}:{port}" for name, port in ports.items()]
        found = doctor(*flags, "--state", daemon.state, "--model", sample_model)
        assert {text.split()[0] for text in found.values()} == {"ok"}
        assert "scored a test message" in found["milter"]
        swapped = doctor(f"--milter={HOST}:{ports['spamd']}", f"--spamd={HOST}:{ports['milter']}")
    assert "Stop that program, or pass another --milter" in swapped["milter"]
    assert swapped["spamd"].startswith("FAULT")
    assert not sink.messages


def test_each_fault_comes_with_its_cure(flags, tmp_path, sink):
    needs.root("to give a file to another user")
    (tmp_path / "state").mkdir(mode=0o755)
    (tmp_path / "state/active.model").write_text("damaged")
    (tmp_path / "password").write_text("secret")
    (tmp_path / "password").chmod(0o644)
    more = "--listen", f"{HOST}:{sink.port}", "--relay", f"{HOST}:{free_port()}"
    more += (
        "--imap-password-file",
        tmp_path / "password",
        "--milter",
        f"unix:{tmp_path}/gone/milter",
    )
    found = doctor(*flags, *more)
    assert re.fullmatch("FAULT .* chmod 700 .*", found["state"])
    assert re.fullmatch("FAULT .* chmod o-r .*", found["imap_password_file"])
    assert re.fullmatch("FAULT .*active.model.*", found["model"])
    assert re.fullmatch("FAULT .*220 next.test.* another --listen.", found["listen"])
    assert re.fullmatch("FAULT cannot write in .*gone.*", found["milter"])
    assert re.fullmatch("FAULT .*cannot be reached.* --relay.*", found["next server"])
    shutil.chown(tmp_path / "state", "nobody")
    assert "chown -R nobody:" in doctor(*flags)["state"]


@pytest.mark.parametrize(
    ("more", "topic", "words"),
    [
        (["--workers", "many"], "settings", "--workers cannot be"),
        (["--config", "gone.toml"], "settings", "gone.toml: No such file"),
        (["--refuse-above", "15"], "settings", "would bounce"),
        (["--user", "no-such-user"], "settings", "there is no user"),
        (["--learn-listen", f"{HOST}:0"], "labels", "need TLS"),
        (["--learn-listen", "unix:learn", "--learn-group", "no-such"], "labels", "no group"),
        (["--learn-server", "unix:gone"], "learn_server", "cannot be reached"),
        (["--milter", __file__], "milter", "is no socket"),
        (["--position", "front"], "next server", "does not offer us XCLIENT"),
    ],
)
def test_wrong_settings_are_faults(more, topic, words, flags):
    assert re.match(f"FAULT .*{words}", doctor(*flags, *more)[topic])


def test_a_next_server_that_is_filterd_or_hangs_up_is_a_fault(flags):
    assert "is filterd itself" in doctor(*flags, "--relay", flags[1])["next server"]
    with next_server(hangs_up_at=lambda stage: stage == b"RCPT") as server:
        assert doctor(*flags, "--relay", f"{HOST}:{server.port}")["next server"].startswith("FAULT")


def test_root_is_told_what_the_daemons_user_cannot_read(flags, sample_model):
    needs.root("to give the state to another user")
    with needs.open_folder() as folder:
        (folder / "state").mkdir(mode=0o700)
        shutil.chown(folder / "state", "nobody")
        (folder / "filterd.toml").touch(0o600)
        shutil.copy(sample_model, folder / "model")
        (folder / "model").chmod(0o644)
        more = "--config", folder / "filterd.toml", "--model", folder / "model"
        found = doctor(*flags, *more, "--state", folder / "state")
    assert found["config"].startswith("FAULT nobody cannot read")
    assert found["model"].startswith("ok")


def test_a_python_that_the_daemons_user_cannot_reach_is_a_fault(tmp_path, monkeypatch):
    needs.root("to give the state to another user")
    (python := tmp_path / "python").symlink_to(sys.executable)
    shutil.chown(tmp_path, "daemon")
    (state := tmp_path / "state").mkdir()
    shutil.chown(state, "nobody")
    monkeypatch.setattr(sys, "executable", str(python))
    [finding] = check_access(Settings(state=state), None)
    assert f"nobody cannot read {python}. Install filterd with a Python" in str(finding)
