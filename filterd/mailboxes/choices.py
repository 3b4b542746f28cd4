"""The operator's word on folders, kept from `fit` so that the sweep takes them alike."""

import json
from dataclasses import asdict
from pathlib import Path

import msgspec

from filterd.errors import FilterdError
from filterd.files import write_atomically
from filterd.mailboxes.roles import Overrides


def save_choices(path: Path, overrides: Overrides) -> None:
    # Unlike msgspec's, this encoder takes a name that is not UTF-8.
    write_atomically(path, json.dumps(asdict(overrides)).encode(), mode=0o600)


def load_choices(path: Path) -> Overrides:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Overrides)
    except FileNotFoundError:
        return Overrides()
    except ValueError:
        raise FilterdError(f"{path} is damaged. Remove it, and run filterd-train fit.") from None
