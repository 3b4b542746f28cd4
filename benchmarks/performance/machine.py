"""The hardware and the programs that a run uses."""

import os
import platform
import re
import shutil
import subprocess
import time
from importlib.metadata import version
from pathlib import Path

from benchmarks.page import Row

# Debian's packages, each with the program that we run.
_ALWAYS = {"postfix": "/usr/sbin/smtp-sink"}
_PEERS = {
    "rspamd": "rspamd",
    "redis-server": "redis-server",
    "spampd": "/usr/sbin/spampd",
    "spamassassin": "sa-learn",
    "bogofilter": "bogofilter",
}


def require_programs(peers: bool) -> None:
    needed = _ALWAYS | (_PEERS if peers else {})
    if missing := [package for package, program in needed.items() if not shutil.which(program)]:
        raise SystemExit(f"Programs are missing. Run: apt-get install {' '.join(missing)}")


def describe(peers: bool) -> list[Row]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    ours = [f"{name} {version(name)}" for name in ("filterd", "numpy")]
    rows = [
        ["measured", f"{time.strftime('%Y-%m-%d')}, from a load of {os.getloadavg()[0]:.1f}"],
        ["machine", f"{os.cpu_count()} cores of {[*models, platform.machine()][0]}, {gib:.0f} GiB"],
        ["software", ", ".join([system, f"Python {platform.python_version()}", *ours])],
    ]
    if peers:
        query = ["dpkg-query", "-W", "-f", "${Package} ${source:Upstream-Version}\n", *_PEERS]
        rows.append(["peers", ", ".join(subprocess.check_output(query, text=True).splitlines())])
    return rows
