"""A private rspamd with its stock rules, Bayes in Redis, and no test that needs a network."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.processes import HOST, free_port, server, wait_until

_OFFLINE_MODULES = (
    "chartable forged_recipients hfilter maillist mid mime_types phishing regexp settings"
)
_INSIDE = "BENCHMARK_NAMESPACE"


@dataclass(frozen=True)
class Rspamd:
    pids: list[int]
    scan_port: int
    learn_port: int
    redis_port: int

    def scan(self, raw: bytes) -> bytes:
        status, answer = _post(self.scan_port, "/checkv2", raw)
        if status != 200:
            raise RuntimeError(f"rspamd answered {status}: {answer!r}")
        return answer

    def learn(self, label: str, raw: bytes) -> None:
        """rspamd declines mail that it knows already or finds too short, and that is no fault."""
        _post(self.learn_port, f"/learn{label}", raw)


def leave_the_network() -> None:
    """Start this benchmark again where only loopback exists, so that no look-up can leave."""
    if os.geteuid() != 0:
        sys.exit("--peers needs root, to make a network namespace.")
    if _INSIDE not in os.environ:
        command = ["unshare", "--net", sys.executable, *sys.orig_argv[1:]]
        os.execvpe(command[0], command, os.environ | {_INSIDE: "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


@contextmanager
def running_rspamd(folder: Path, has_rules: bool = True) -> Iterator[Rspamd]:
    port = free_port()
    redis = ["redis-server", "--bind", HOST, "--port", port, "--dir", folder, "--save", ""]
    with (
        server(redis, port, folder / "redis.log") as pid,
        _running(folder / "rspamd", pid, port, has_rules) as rspamd,
    ):
        yield rspamd


def bayes_only(folder: Path, taught: Rspamd) -> AbstractContextManager[Rspamd]:
    """Another rspamd, with no rules, that knows what `taught` has learnt."""
    return _running(folder / "rspamd-bayes", taught.pids[-1], taught.redis_port, has_rules=False)


@contextmanager
def _running(home: Path, redis_pid: int, redis_port: int, has_rules: bool) -> Iterator[Rspamd]:
    scan_port, learn_port, log = free_port(), free_port(), home.with_suffix(".log")
    _configure(home, redis_port, scan_port, learn_port, has_rules)
    home.parent.chmod(0o755)
    shutil.chown(home, "nobody")
    names = ["LOCAL_CONFDIR", "DBDIR", "RUNDIR", "LOGDIR", *([] if has_rules else ["RULESDIR"])]
    places = [f"--var={name}={home}" for name in names]
    rspamd = ["rspamd", "--no-fork", "--user=nobody", "--group=nogroup", *places]
    with server(rspamd, scan_port, log) as pid:
        if has_rules:
            # Until then it matches with PCRE, and would look slower than it is.
            wait_until(lambda: b"full hyperscan database" in log.read_bytes(), "Hyperscan", 300)
        yield Rspamd([pid, redis_pid], scan_port, learn_port, redis_port)


def _configure(
    home: Path, redis_port: int, scan_port: int, learn_port: int, has_rules: bool
) -> None:
    plugins = {path.stem for path in Path("/usr/share/rspamd/plugins").glob("*.lua")}
    kept = _OFFLINE_MODULES.split() if has_rules else []
    unused = sorted((plugins | {"dkim", "fuzzy_check", "chartable", "regexp"}) - set(kept))
    overrides = {
        "options.inc": f'filters = "chartable,regexp"\ndns {{ nameserver = ["{HOST}"] }}',
        "logging.inc": 'type = "console"',
        "classifier-bayes.conf": f'servers = "{HOST}:{redis_port}"',
        "worker-normal.inc": f'count = 1\nbind_socket = "{HOST}:{scan_port}"',
        "worker-controller.inc": f'bind_socket = "{HOST}:{learn_port}"',
        "worker-proxy.inc": "enabled = false",
        "hfilter.conf": "\n".join(
            f"{test}_enabled = false" for test in ("helo", "hostname", "from")
        ),
        "phishing.conf": "phishtank_enabled = false",
    }
    (home / "override.d").mkdir(parents=True)
    for name, text in overrides.items():
        (home / "override.d" / name).write_text(text + "\n")
    switches = [f"{module} {{ enabled = false }}\n" for module in unused]
    (home / "rspamd.conf.override").write_text("".join(switches))
    if not has_rules:
        (home / "rspamd.lua").touch()


def _post(port: int, path: str, raw: bytes) -> tuple[int, bytes]:
    with closing(HTTPConnection(HOST, port, timeout=120)) as connection:
        connection.request("POST", path, raw)
        response = connection.getresponse()
        return response.status, response.read()
