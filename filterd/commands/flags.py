"""Flags that several commands share. Settings are checked in server/settings.py."""

import argparse
from pathlib import Path

from filterd import __version__
from filterd.server.settings import Settings

_FLAGS = {
    "listen": ("HOST:PORT", "where mail comes in"),
    "relay": ("HOST:PORT", "the next server"),
    "metrics": ("HOST:PORT", "serve /metrics here (default: nowhere)"),
    "model": ("FILE", "the model (default: the state's active one, else the starter)"),
    "state": ("DIR", "models, labels and signing keys"),
    "max_false_positive_rate": ("RATE", "how much good mail may be flagged: 0.001 or 0.1%%"),
    "trusted_authserv_id": ("NAME", "the verifier whose Authentication-Results are believed"),
    "workers": ("N", "worker processes"),
    "position": ("WHERE", "after-queue or before-queue"),
    "trusted_clients": ("NETWORKS", "who may connect, with commas between"),
    "max_message_bytes": ("N", "the largest message that is taken"),
    "relay_timeout": ("SECONDS", "how long the next server may take to answer"),
    "idle_timeout": ("SECONDS", "how long a connection may be silent"),
}


def add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    defaults = Settings()
    for name in names:
        metavar, meaning = _FLAGS[name]
        if (default := getattr(defaults, name)) is not None:
            meaning += f" (default: {default})".replace("%", "%%")
        parser.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    parser.add_argument("--config", metavar="FILE", help="a TOML file of settings")


def add_labelled_paths(parser: argparse.ArgumentParser) -> None:
    for label, meaning in (("ham", "good mail"), ("spam", "spam")):
        add_path_list(parser, f"--{label}", f"{meaning}: a message, folder, Maildir or mbox")


def add_path_list(parser: argparse.ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(
        flag, type=Path, action="extend", nargs="+", default=[], metavar="PATH", help=meaning
    )


def add_version(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
