"""The state directory: models, labels and signing keys, private to its owner."""

import os
import secrets
from dataclasses import dataclass
from errno import EACCES, ENOSPC, EROFS
from pathlib import Path

from filterd.errors import FilterdError
from filterd.feedback.keys import Keyring, add_key, load_keyring
from filterd.files import exists, give_to_folder_owner, write_atomically
from filterd_models import STARTER_PATH

SYSTEM_STATE = Path("/var/lib/filterd")
MODELS_KEPT = 10


def default_state() -> Path:
    if SYSTEM_STATE.exists():
        return SYSTEM_STATE
    return user_state()


def user_state() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "filterd"


@dataclass(frozen=True)
class State:
    root: Path

    @property
    def active_model(self) -> Path:
        return self.root / "active.model"

    @property
    def labels(self) -> Path:
        return self.root / "labels.sqlite"

    @property
    def overlay(self) -> Path:
        return self.root / "overlay"

    @property
    def spool(self) -> Path:
        return self.root / "spool"

    @property
    def retraining(self) -> Path:
        return self.root / "retraining.json"

    @property
    def features(self) -> Path:
        return self.root / "features.cache"

    @property
    def folder_choices(self) -> Path:
        return self.root / "folders.json"

    def overlay_with(self, named_model: Path | None) -> Path | None:
        """A model that is asked for by name is used as it is."""
        return None if named_model else self.overlay

    def is_new(self) -> bool:
        try:
            return not (exists(self.labels) or exists(self.root / "keys"))
        except OSError as error:
            raise self._unusable(error) from None

    def is_stray(self) -> bool:
        """Whether the path looks mistyped: it is missing, or holds only other things."""
        return self.is_new() and (not self.root.is_dir() or any(self.root.iterdir()))

    def model_in_force(self) -> Path:
        """The active model, or else the starter. One that we may not read is still in force."""
        try:
            self.active_model.lstat()
        except FileNotFoundError:
            return STARTER_PATH
        except OSError as error:
            raise self._unusable(error) from None
        return self.active_model

    def prepare(self) -> None:
        """Make what is missing, and see that we may write here."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (self.root / "models", self.root / "keys"):
                if not folder.is_dir():
                    folder.mkdir(mode=0o700, exist_ok=True)
                    give_to_folder_owner(folder)
            if not os.access(self.root, os.W_OK):
                code = EROFS if os.statvfs(self.root).f_flag & os.ST_RDONLY else EACCES
                raise OSError(code, os.strerror(code))
        except OSError as error:
            raise self._unusable(error) from None

    def keyring(self) -> Keyring:
        return load_keyring(self.root / "keys")

    def signing_keyring(self) -> Keyring:
        if not self.keyring().keys:
            add_key(self.root / "keys")
        return self.keyring()

    def activate(self, model_id: str, content: bytes) -> None:
        """Store a model and make it the active one, in one step as far as a daemon can tell."""
        name = Path("models", f"{model_id}.model")
        write_atomically(self.root / name, content)
        link = self.root / f".active.{secrets.token_hex(4)}"
        link.symlink_to(name)
        give_to_folder_owner(link)
        link.replace(self.active_model)
        by_age = sorted(self.root.glob("models/*.model"), key=lambda path: path.stat().st_mtime_ns)
        for old in by_age[:-MODELS_KEPT]:
            if old.name != name.name:
                old.unlink()

    def _unusable(self, error: OSError) -> FilterdError:
        cure = "Mend its disk" if error.errno in (EROFS, ENOSPC) else "Run this as its owner"
        return FilterdError(
            f"cannot use the state directory {self.root}: {error.strerror}."
            f" {cure}, or pass another with --state."
        )
