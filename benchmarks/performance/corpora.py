"""The sets of mail that are measured. A message is a file in a folder named ham or spam."""

import random
import shutil
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from filterd.feedback.labels import LABELS
from filterd.message.headers import without_mbox_line
from filterd.message.lines import with_crlf, with_lf

_RECENT = [f"recent/{source}" for source in ("research-inbox", "phishing-pot", "cwl")]
_RECENT_MESSAGES = 1200


class Corpora:
    """Each set is shuffled, the same way in every run."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.train_folder = self.root / "spamassassin/train"
        self.train = self._below("spamassassin/train")
        self.test = self._below("spamassassin/test")

    @cached_property
    def recent(self) -> list[Path]:
        return self._below(*_RECENT)[:_RECENT_MESSAGES]

    @cached_property
    def pooled(self) -> list[Path]:
        return self._below(*sorted(path.name for path in self.root.iterdir() if path.is_dir()))

    def _below(self, *names: str) -> list[Path]:
        found = [
            path
            for name in names
            for label in LABELS
            for path in sorted((self.root / name).glob(f"**/{label}/*"))
        ]
        if not found:
            raise SystemExit(
                f"{self.root / names[0]} has no mail in ham/ or spam/. Unpack it there."
            )
        random.Random(0).shuffle(found)
        return found

    def copy(self, paths: Iterable[Path], folder: Path) -> Path:
        """Into its ham/ and spam/, under names that keep their order."""
        for label in LABELS:
            (folder / label).mkdir(exist_ok=True)
        for path in paths:
            name = "-".join(path.relative_to(self.root).parts)
            shutil.copyfile(path, folder / path.parent.name / name)
        return folder


def labelled(paths: Sequence[Path], label: str) -> list[Path]:
    return [path for path in paths if path.parent.name == label]


def as_sent(paths: Sequence[Path]) -> list[bytes]:
    texts = (without_mbox_line(with_lf(path.read_bytes())) for path in paths)
    return [with_crlf(text.removesuffix(b"\n") + b"\n") for text in texts]
