"""filterd's own commands, run as a user runs them."""

import json
import re
import smtplib
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

PROJECT = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent
SAMPLES = PROJECT / "filterd/demo/samples"
SAMPLE_MAIL = ["--ham", SAMPLES / "ham.mbox", "--spam", SAMPLES / "spam.mbox"]
_GIVEN_PORTS = deque(maxlen=100)
HOST = "127.0.0.1"


def attempt(program, *words, stdin=b"", **options):
    command = [SCRIPTS / program, *map(str, words)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=300, **options)
    return subprocess.CompletedProcess(
        command, done.returncode, done.stdout.decode(), done.stderr.decode()
    )


def run(program, *words, **options):
    done = attempt(program, *words, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(program, *words, **options):
    """The one line that a failing command prints."""
    done = attempt(program, *words, **options)
    assert done.returncode != 0
    [line] = done.stderr.splitlines()
    assert line.startswith(program)
    return line


def check(*words, **options):
    output = run("filterd", "check", "--json", *words, **options)
    return [json.loads(line) for line in output.splitlines()]


def wait_until(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


def free_port():
    """Never one of the last few again, whose servers may not have started yet."""
    while True:
        with socket.create_server((HOST, 0)) as probe:
            if (port := probe.getsockname()[1]) not in _GIVEN_PORTS:
                _GIVEN_PORTS.append(port)
                return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def http_get(port, path):
    with closing(HTTPConnection(HOST, port, timeout=10)) as connection:
        connection.request("GET", path)
        return connection.getresponse().read().decode()


def smtp(port, **options):
    return smtplib.SMTP(HOST, port, "client.test", timeout=30, **options)


@dataclass
class Daemon:
    process: subprocess.Popen
    log_path: Path
    state: Path
    port: int
    metrics_port: int

    @property
    def log(self):
        return self.log_path.read_text()

    def children(self):
        listing = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return [int(pid) for pid in listing.stdout.split()]

    def send(self, raw):
        with smtp(self.port) as client:
            client.sendmail("sender@example.net", "rcpt@example.org", raw)

    def series(self, name, **labels):
        families = text_string_to_metric_families(http_get(self.metrics_port, "/metrics"))
        samples = [sample for family in families for sample in family.samples]
        return [s for s in samples if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        series = self.series(name, **labels)
        assert series, f"no {name} {labels}"
        return sum(sample.value for sample in series)


@contextmanager
def running_daemon(folder, relay_port, *flags):
    folder.mkdir(exist_ok=True)
    log, state = folder / "filterd.log", folder / "state"
    command = [SCRIPTS / "filterd", "serve", "--state", state, "--relay", f"{HOST}:{relay_port}"]
    command += ["--listen", f"{HOST}:0", "--metrics", f"{HOST}:0", "--workers", "1", *flags]
    ready = re.compile(r"metrics on http://\S+:(\d+).*listening on \S+:(\d+),", re.DOTALL)
    with log.open("wb") as output, subprocess.Popen(map(str, command), stderr=output) as process:
        try:
            wait_until(lambda: process.poll() is not None or ready.search(log.read_text()))
            ports = ready.search(log.read_text())
            assert ports, log.read_text()
            yield Daemon(process, log, state, int(ports[2]), int(ports[1]))
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()
