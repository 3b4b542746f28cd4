"""The keys that sign stamps: one file each. The last by name signs, and all of them verify."""

import hashlib
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path

from filterd.errors import FilterdError
from filterd.files import write_atomically

_KEY_BYTES = 32


@dataclass(frozen=True)
class Keyring:
    keys: dict[str, bytes] = field(repr=False)

    @property
    def signing_id(self) -> str:
        return next(reversed(self.keys))


def load_keyring(folder: Path) -> Keyring:
    keys = {}
    for path in sorted(folder.glob("*.key")):
        key = path.read_bytes()
        if len(key) != _KEY_BYTES:
            raise FilterdError(f"the signing key {path} is damaged. Restore it, or remove it.")
        keys[hashlib.sha256(key).hexdigest()[:8]] = key
    return Keyring(keys)


def add_key(folder: Path) -> None:
    name = f"{time.time_ns()}-{secrets.token_hex(2)}.key"
    write_atomically(folder / name, secrets.token_bytes(_KEY_BYTES), mode=0o600)
