"""Split the demo's mail into what is learnt and what is sent afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.paths import only_mail, read_path
from filterd.mailboxes.stored import Stored

_SAMPLES = Path(__file__).with_name("samples")
_HELD_BACK = 4
_LEAST_OF_EACH = 3


@dataclass(frozen=True)
class Sample:
    actual: str
    raw: bytes


def split_mail(ham: Sequence[Path], spam: Sequence[Path], folder: Path) -> list[Sample]:
    """Copy the mail to `folder`/ham and `folder`/spam, but return the last few of each."""
    named = {path.resolve() for path in (*ham, *spam)}
    held_back = []
    for label, given in (("ham", ham), ("spam", spam)):
        (folder / label).mkdir(parents=True)
        copies: list[Path] = []
        for path in given or [_SAMPLES / f"{label}.mbox"]:
            for found in map(only_mail, read_path(path, named)):
                if isinstance(found, Stored):
                    copies.append(folder / label / f"{len(copies) + 1}.eml")
                    copies[-1].write_bytes(found.raw)
        if len(copies) < _LEAST_OF_EACH:
            raise FilterdError(
                f"found {len(copies)} {label} in {', '.join(map(str, given))}, and the demo needs"
                f" at least {_LEAST_OF_EACH}. Pass more with --{label}."
            )
        for copy in copies[-min(_HELD_BACK, len(copies) // _LEAST_OF_EACH) :]:
            held_back.append(Sample(label, copy.read_bytes()))
            copy.unlink()
    return held_back
