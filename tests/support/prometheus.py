"""A private Prometheus on loopback, with the files of deploy/prometheus."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import quote

from tests.support import needs
from tests.support.programs import HOST, PROJECT, free_port, http_get, is_listening, wait_until


@contextmanager
def running_prometheus(folder, target_port):
    config = (PROJECT / "deploy/prometheus/prometheus.yml").read_text()
    (folder / "prometheus.yml").write_text(config.replace("10027", str(target_port)))
    shutil.copy(PROJECT / "deploy/prometheus/rules.yml", folder)
    port = free_port()

    def query(expression):
        answer = json.loads(http_get(port, f"/api/v1/query?query={quote(expression)}"))
        assert answer["status"] == "success", answer
        return [float(series["value"][1]) for series in answer["data"]["result"]]

    command = [needs.program("prometheus"), f"--web.listen-address={HOST}:{port}"]
    command += ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            wait_until(lambda: is_listening(port) and "is Ready" in http_get(port, "/-/ready"), 60)
            yield query
        finally:
            process.terminate()
