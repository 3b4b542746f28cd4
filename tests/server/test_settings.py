import pytest

from filterd import FilterdError
from filterd.server.settings import Settings, load_settings
from tests.support.docs import doc_block
from tests.support.programs import PROJECT


def test_flags_outrank_variables_which_outrank_the_file(tmp_path, monkeypatch):
    (tmp_path / "f.toml").write_text(
        'workers = 3\nIdle-Timeout = 1\nrelay_timeout = 1\nmodel = "m"'
    )
    monkeypatch.setenv("FILTERD_CONFIG", str(tmp_path / "f.toml"))
    monkeypatch.setenv("FILTERD_WORKERS", "4")
    monkeypatch.setenv("FILTERD_RELAY_TIMEOUT", "2")
    settings = load_settings({"workers": "5"})
    assert (settings.workers, settings.relay_timeout, settings.idle_timeout) == (5, 2, 1)
    assert settings.model == tmp_path / "m"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("wokers = 2", "wokers in .* is not a setting"),
        ("workers = 0", "workers in .* cannot be 0"),
        ('listen = "10025"', "listen .* HOST:PORT"),
        ('relay = "a..b:25"', "relay .* HOST:PORT"),
        ('position = "middle"', "after-queue or before-queue"),
        ('trusted_clients = ["0.0.0.0/0"]', "open relay"),
        ('trusted_clients = "mx"', "trusted_clients .* 'mx'"),
        ('model = "~no-such-user/m"', "model .* no such user"),
        ("workers: 2", "not TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, line, cause):
    (tmp_path / "f.toml").write_text(line)
    with pytest.raises(FilterdError, match=cause):
        load_settings({"config": tmp_path / "f.toml"})


def test_a_setting_is_switched_as_people_write_it(tmp_path, monkeypatch):
    (tmp_path / "f.toml").write_text("tag_subject = false\nrefuse_above = false")
    monkeypatch.setenv("FILTERD_SHADOW", "Yes")
    settings = load_settings({"config": tmp_path / "f.toml"})
    assert (settings.tag_subject, settings.refuse_above, settings.shadow) == (None, None, True)


def test_an_unknown_variable_is_named(monkeypatch):
    monkeypatch.setenv("FILTERD_RELAI", "x")
    with pytest.raises(FilterdError, match="FILTERD_RELAI is not a setting"):
        load_settings({})


def test_by_default_only_loopback_is_served():
    settings = Settings()
    assert (str(settings.listen), str(settings.relay)) == ("127.0.0.1:10025", "127.0.0.1:10026")
    assert all(
        host in settings.trusted_clients for host in ("127.0.0.9", "::1", "::ffff:127.0.0.1")
    )
    assert "192.0.2.1" not in settings.trusted_clients


def test_the_docs_name_every_setting_and_their_example_loads(tmp_path):
    page = (PROJECT / "docs/settings.md").read_text()
    assert [name for name in Settings.__struct_fields__ if f"| `{name}` |" not in page] == []
    (tmp_path / "f.toml").write_text(doc_block("settings file"))
    assert "192.0.2.10" in load_settings({"config": tmp_path / "f.toml"}).trusted_clients
