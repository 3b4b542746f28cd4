"""deploy/container, as far as it can be tried with no Docker engine. See also `make image`."""

import json
import os
import subprocess
from pathlib import Path

from filterd.server.settings import load_settings
from tests.support import needs
from tests.support.programs import PROJECT


def test_the_compose_stack_is_sound_and_stays_on_loopback(monkeypatch):
    command = [needs.program("docker-compose"), "-f", PROJECT / "deploy/container/compose.yaml"]
    command += ["config", "--format", "json"]
    assert b"choose a password" in subprocess.run(command, capture_output=True).stderr
    stack = subprocess.check_output(command, env=os.environ | {"GRAFANA_PASSWORD": "test"})
    services = json.loads(stack)["services"]
    assert services.keys() == {"filterd", "prometheus", "grafana"}
    for service in services.values():
        assert all(Path(v["source"]).exists() for v in service["volumes"] if v["type"] == "bind")
    build = services["filterd"]["build"]
    assert Path(build["context"], build["dockerfile"]).exists()
    for name, value in services["filterd"]["environment"].items():
        monkeypatch.setenv(name, value)
    assert str(load_settings({}).milter) == "127.0.0.1:11332"
    assert "--web.listen-address=127.0.0.1:9090" in services["prometheus"]["command"]
    assert services["grafana"]["environment"]["GF_SERVER_HTTP_ADDR"] == "127.0.0.1"
