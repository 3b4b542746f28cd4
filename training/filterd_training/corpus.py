"""Gather labelled mail from the paths that the user named."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.paths import only_mail, read_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tables import AS_FOUND, Layout, read_table
from filterd.mailboxes.times import time_in_header
from filterd.mailboxes.tree import OnDisk, is_maildir
from filterd.message.reader import Message, read_message
from filterd_training.progress import track

LABELS = ("ham", "spam")
CONTRADICTED = "labelled both ham and spam"

Found = tuple[bool, Stored] | Skipped


@dataclass(frozen=True, slots=True)
class Example:
    """An unconfirmed one trains, but never enters a threshold, a validation or a promotion."""

    source: Path
    origin: str
    spam: bool
    message: Message
    weight: float = 1.0
    confirmed: bool = True
    received: int | None = None

    @property
    def label(self) -> str:
        return LABELS[self.spam]


@dataclass(frozen=True)
class Corpus:
    examples: list[Example] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def count(self, label: str) -> int:
        return sum(example.label == label for example in self.examples)


def gather(
    ham: Sequence[Path], spam: Sequence[Path], data: Sequence[Path], layout: Layout = AS_FOUND
) -> Corpus:
    """Read all of it. A path that gives no mail is an error, as it is most likely a slip."""
    if not (ham or spam or data):
        raise FilterdError("no mail was named. Pass --ham PATH and --spam PATH, or --data PATH.")
    tables = [path for path in data if not path.is_dir()]
    folders = [(path, False) for path in ham] + [(path, True) for path in spam]
    folders += [pair for path in data if path.is_dir() for pair in _labelled_folders(path)]
    # Junk often lies inside the folder of good mail.
    named = {path.resolve() for path, _spam in folders}
    corpus = Corpus()
    for path, is_spam in folders:
        _add(corpus, path, LABELS[is_spam], _read_folder(path, is_spam, named))
    for path in tables:
        _add(corpus, path, "mail", read_table(path, layout))
    return corpus


def read_example(source: Path, stored: Stored, spam: bool) -> Example:
    message = read_message(stored.raw)
    if message.text:
        message = replace(message, body=b"")  # Attachments would fill the memory.
    received = time_in_header(message.headers) or stored.received
    return Example(source, stored.origin, spam, message, received=received)


def in_time_order(corpus: Corpus) -> Corpus:
    """By time of receipt, since a sender can write any Date. Mail without one keeps its place."""
    times, latest = [], 0
    for example in corpus.examples:
        latest = example.received or latest
        times.append(latest)
    order = sorted(range(len(times)), key=times.__getitem__)
    return Corpus([corpus.examples[index] for index in order], corpus.skipped)


def without_duplicates(corpus: Corpus) -> Corpus:
    """Keep one copy of each message: a second would be validated on what the first taught."""
    copies: dict[object, list[Example]] = {}
    for example in corpus.examples:
        message = example.message
        content = message.subject, message.text or message.body, tuple(message.attachments)
        copies.setdefault(content, []).append(example)
    kept = Corpus([], list(corpus.skipped))
    for first, *others in copies.values():
        if any(other.spam != first.spam for other in others):
            reason, others = CONTRADICTED, [first, *others]
        else:
            reason = "duplicate"
            kept.examples.append(first)
        kept.skipped.extend(Skipped(other.origin, reason) for other in others)
    return kept


def _labelled_folders(folder: Path) -> list[tuple[Path, bool]]:
    found = [path for path in sorted(folder.iterdir()) if path.name.lower() in LABELS]
    if not found:
        raise FilterdError(
            f"{folder} holds no ham/ or spam/ folder. Name your folders with --ham and --spam."
        )
    return [(path, path.name.lower() == "spam") for path in found]


def _read_folder(path: Path, spam: bool, exclude: set[Path]) -> Iterator[Found]:
    is_folder = path.is_dir()
    for found in read_path(path, exclude):
        checked = found if is_folder else only_mail(found)
        yield checked if isinstance(checked, Skipped) else (spam, checked)


def _add(corpus: Corpus, source: Path, wanted: str, found: Iterable[Found]) -> None:
    examples, skipped = [], []
    for item in track(found, f"Reading {source}"):
        if isinstance(item, Skipped):
            skipped.append(item)
            continue
        spam, stored = item
        examples.append(read_example(source, stored, spam))
    if not examples:
        raise FilterdError(
            f"no {wanted} found in {source}: {_why_empty(source, skipped)}. Pass another path."
        )
    corpus.examples.extend(examples)
    corpus.skipped.extend(skipped)


def _why_empty(source: Path, skipped: list[Skipped]) -> str:
    if skipped:
        reasons = Counter(item.reason for item in skipped).most_common()
        return "skipped " + ", ".join(f"{count} as {reason}" for reason, count in reasons)
    return f"it is a {'Maildir' if is_maildir(OnDisk.at(source)) else 'folder'} with 0 messages"
