"""Gather labelled mail from the paths that the user named."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from filterd.errors import FilterdError
from filterd.feedback.labels import LABELS
from filterd.feedback.stamp import content_digest
from filterd.feedback.unwrapping import unwrap
from filterd.mailboxes.paths import only_mail, read_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tables import AS_FOUND, Layout, read_table
from filterd.mailboxes.times import time_in_header
from filterd.mailboxes.tree import OnDisk, is_maildir
from filterd.message.reader import Message, read_message
from filterd_training.progress import track

CONTRADICTED = "labelled both ham and spam"

Found = tuple[bool, Stored] | Skipped


@dataclass(frozen=True, slots=True)
class Example:
    """An unconfirmed one trains, but never enters a threshold, a validation or a promotion.

    `digest` is alike for every stored copy. With no `reporters`, the label is the operator's.
    `reported` is whether somebody gave it on purpose, and did not just leave the message lying.
    """

    source: str
    origin: str
    spam: bool
    message: Message
    weight: float = 1.0
    confirmed: bool = True
    received: int | None = None
    digest: str = ""
    reporters: tuple[str, ...] = ()
    reported: bool = False

    @property
    def content(self) -> Hashable:
        """Alike for duplicates."""
        message = self.message
        return message.subject, message.text or message.body, tuple(message.attachments)

    @property
    def label(self) -> str:
        return LABELS[self.spam]


@dataclass(frozen=True)
class Corpus:
    examples: list[Example] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def count(self, label: str) -> int:
        return sum(example.label == label for example in self.examples)


@dataclass(frozen=True, eq=False)
class NamedPath:
    """A path from --ham, --spam or --data. `wanted` is what it should hold."""

    path: Path
    wanted: str
    read: Callable[[], Iterator[Found]]

    def is_empty(self, skipped: list[Skipped]) -> FilterdError:
        cause = _why_empty(self.path, skipped)
        return FilterdError(f"no {self.wanted} found in {self.path}: {cause}. Pass another path.")


def gather(
    ham: Sequence[Path], spam: Sequence[Path], data: Sequence[Path], layout: Layout = AS_FOUND
) -> Corpus:
    """Read all of it. A path that gives no mail is an error, as it is most likely a slip."""
    if not (ham or spam or data):
        raise FilterdError("no mail was named. Pass --ham PATH and --spam PATH, or --data PATH.")
    corpus = Corpus()
    for named in named_paths(ham, spam, data, layout):
        _add(corpus, named)
    return corpus


def named_paths(
    ham: Sequence[Path], spam: Sequence[Path], data: Sequence[Path], layout: Layout
) -> list[NamedPath]:
    tables = [path for path in data if not path.is_dir()]
    folders = [(path, False) for path in ham] + [(path, True) for path in spam]
    folders += [pair for path in data if path.is_dir() for pair in _labelled_folders(path)]
    # Junk often lies inside the folder of good mail.
    named = {path.resolve() for path, _spam in folders}
    return [
        NamedPath(path, LABELS[is_spam], partial(_read_folder, path, is_spam, named))
        for path, is_spam in folders
    ] + [NamedPath(path, "mail", partial(read_table, path, layout)) for path in tables]


def read_example(source: str, stored: Stored, spam: bool, as_it_is: bool = False) -> Example:
    """SpamAssassin's report wrapper is taken off, unless `as_it_is`: it is never on the wire."""
    message = read_message(stored.raw)
    digest = content_digest(message.headers, message.body)
    received = time_in_header(message.headers) or stored.received
    is_wrapped = not as_it_is and b"x-spam-type=original" in message.body
    if is_wrapped and len(inner := unwrap(stored.raw)) == 1:
        message = read_message(inner[0])
    if message.text:
        message = replace(message, body=b"")  # Attachments would fill the memory.
    return Example(source, stored.origin, spam, message, received=received, digest=digest)


def in_time_order(corpus: Corpus) -> Corpus:
    """By time of receipt, since a sender can write any Date. Mail without one keeps its place."""
    times, latest = [], 0
    for example in corpus.examples:
        latest = example.received or latest
        times.append(latest)
    order = sorted(range(len(times)), key=times.__getitem__)
    return Corpus([corpus.examples[index] for index in order], corpus.skipped)


def without_duplicates(corpus: Corpus) -> Corpus:
    """Keep one copy of each message: a second would be validated on what the first taught.

    A report outranks a folder, and either outranks what nobody confirmed.
    """
    copies: dict[object, list[Example]] = {}
    for example in corpus.examples:
        copies.setdefault(example.content, []).append(example)
    kept = Corpus([], list(corpus.skipped))
    for group in copies.values():
        first, *others = sorted(group, key=_rank, reverse=True)
        if any(other.spam != first.spam and _rank(other) == _rank(first) for other in others):
            reason, others = CONTRADICTED, [first, *others]
        else:
            reason = "duplicate"
            kept.examples.append(first)
        kept.skipped.extend(Skipped(other.origin, reason) for other in others)
    return kept


def _rank(example: Example) -> tuple[bool, bool]:
    return example.reported, example.confirmed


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


def _add(corpus: Corpus, named: NamedPath) -> None:
    examples, skipped = [], []
    for item in track(named.read(), f"Reading {named.path}"):
        if isinstance(item, Skipped):
            skipped.append(item)
            continue
        spam, stored = item
        examples.append(read_example(str(named.path), stored, spam))
    if not examples:
        raise named.is_empty(skipped)
    corpus.examples.extend(examples)
    corpus.skipped.extend(skipped)


def _why_empty(source: Path, skipped: list[Skipped]) -> str:
    if skipped:
        reasons = Counter(item.reason for item in skipped).most_common()
        return "skipped " + ", ".join(f"{count} as {reason}" for reason, count in reasons)
    return f"it is a {'Maildir' if is_maildir(OnDisk.at(source)) else 'folder'} with 0 messages"
