"""`filterd doctor`: check a set-up, and say how to mend each fault."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from filterd.doctor.accounts import check_access, daemon_user
from filterd.doctor.files import check_model, check_secrets, check_state
from filterd.doctor.finding import Finding
from filterd.doctor.labels import check_labels
from filterd.doctor.next_server import check_next_server
from filterd.doctor.ports import check_ports
from filterd.errors import FilterdError
from filterd.server.owner import store_owner
from filterd.server.settings import load_settings
from filterd.server.setup import LiveSetup
from filterd.text import printable


def run(arguments: Namespace) -> None:
    if arguments.recipient and not arguments.recipient.isprintable():
        raise FilterdError("--recipient must be one address.")
    faults = 0
    for finding in _examine(arguments):
        print(f"{finding.level:5}  {finding.topic:12} {printable(finding.text)}", flush=True)
        faults += finding.level == "FAULT"
    if faults:
        raise FilterdError(f"found {faults} fault{'s' * (faults > 1)}. Mend, and run this again.")


def _examine(arguments: Namespace) -> Iterator[Finding]:
    try:
        settings = LiveSetup(lambda: load_settings(vars(arguments))).current.settings
        store_owner(settings)
        daemon_user(settings)
    except (FilterdError, OSError) as error:
        yield _fault("settings", error)
        return
    yield Finding("ok", "settings", "they fit together")
    config = arguments.config or os.environ.get("FILTERD_CONFIG")
    checks = {
        "state": check_state(settings),
        "secrets": check_secrets(settings),
        "access": check_access(settings, Path(config) if config else None),
        "model": check_model(settings),
        "ports": check_ports(settings),
        "labels": check_labels(settings),
        "next server": check_next_server(settings, arguments.recipient),
    }
    for topic, findings in checks.items():
        try:
            yield from findings
        except (FilterdError, OSError) as error:
            yield _fault(topic, error)


def _fault(topic: str, error: Exception) -> Finding:
    if isinstance(error, OSError):
        advice = "Mend the path, or run this as the daemon's user."
        return Finding("FAULT", topic, f"{error.filename}: {error.strerror}. {advice}")
    return Finding("FAULT", topic, str(error))
