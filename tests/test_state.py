from pathlib import Path

from filterd import state
from filterd.state import MODELS_KEPT, State, default_state


def test_the_default_is_the_systems_if_it_exists_else_the_users(tmp_path, monkeypatch):
    monkeypatch.setattr(state, "SYSTEM_STATE", tmp_path / "system")
    monkeypatch.setenv("XDG_STATE_HOME", "/xdg")
    assert default_state() == Path("/xdg/filterd")
    (tmp_path / "system").mkdir()
    assert default_state() == tmp_path / "system"


def test_only_the_latest_models_are_kept(tmp_path):
    State(tmp_path).prepare()
    for number in range(MODELS_KEPT + 3):
        State(tmp_path).activate(str(number), b"%d" % number)
    assert State(tmp_path).model_in_force().read_bytes() == b"%d" % number
    assert len(list(tmp_path.glob("models/*"))) == MODELS_KEPT
