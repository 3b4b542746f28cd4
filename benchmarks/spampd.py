"""A private spampd, the SMTP proxy round SpamAssassin, with its stock rules and Bayes."""

import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.daemon import Daemon, running_sink
from benchmarks.processes import HOST, free_port, run, server

_SYSLOG_PORT = 514


@contextmanager
def running_spampd(home: Path, ham: list[Path], spam: list[Path]) -> Iterator[Daemon]:
    """Only inside the benchmark's own network namespace, where syslog's port is free."""
    settings = home / "private.cf"
    settings.write_text(
        f"bayes_path {home}/bayes\nbayes_auto_learn 0\nbayes_auto_expire 0\n"
        "lock_method flock\ndns_available no\nreport_safe 0\n"
    )
    learn = ["env", f"HOME={home}", "sa-learn", "--local", "-p", settings, "--max-size=0"]
    run([*learn, "--ham", *ham])
    run([*learn, "--spam", *spam])
    for path in (home, *home.iterdir()):
        shutil.chown(path, "nobody")
    with running_sink(home) as sink, socket.socket(type=socket.SOCK_DGRAM) as syslog:
        syslog.bind((HOST, _SYSLOG_PORT))
        port, log = free_port(), home / "spampd.log"
        spampd = ["/usr/sbin/spampd", "--nodetach", "--local-only", "--tagall", "--dose"]
        # By default it scans nothing over 64 KB, and forks anew after 20 connections.
        spampd += ["--children=1", "--maxsize=100000", "--maxrequests=1000000", "--logsock=inet"]
        spampd += [
            "--user=nobody",
            "--group=nogroup",
            f"--pid={home}/pid",
            f"--saconfig={settings}",
        ]
        spampd += [f"--host={HOST}:{port}", f"--relayhost={HOST}:{sink.port}"]
        with server(spampd, port, log) as pid:
            yield Daemon(pid, port, log)
