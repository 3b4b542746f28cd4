"""Gather labelled mail from the paths that the user named."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from filterd.errors import FilterdError
from filterd.feedback.labels import LABELS
from filterd.mailboxes.files import only_live
from filterd.mailboxes.paths import only_mail, read_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tables import AS_FOUND, Layout, read_table
from filterd.mailboxes.tree import OnDisk, is_maildir
from filterd.message.reader import Message
from filterd.model.features import STAGE_BITS, Features, extract_all
from filterd.model.recipe import Recipe
from filterd.model.scoring import Model
from filterd.model.verdict import GTUBE_SCORE
from filterd_training.gist import Gist, Unparsed, parse
from filterd_training.progress import track

CONTRADICTED = "labelled both ham and spam"
_SCORED_AT_ONCE = 256

Found = tuple[bool, Stored] | Skipped


@dataclass(frozen=True, slots=True)
class Example:
    """An unconfirmed one trains, but never enters a threshold, a validation or a promotion.

    With no `reporters`, the label is the operator's. `reported` is whether somebody gave it on
    purpose, and did not just leave the message lying. `kept` is the whole message, or else the
    recipe that gave the gist's features.
    """

    source: str
    origin: str
    spam: bool
    gist: Gist
    kept: Message | Recipe
    weight: float = 1.0
    confirmed: bool = True
    received: int | None = None
    reporters: tuple[str, ...] = ()
    reported: bool = False

    @property
    def message(self) -> Message:
        assert isinstance(self.kept, Message)
        return self.kept

    @property
    def label(self) -> str:
        return LABELS[self.spam]


@dataclass(frozen=True)
class Corpus:
    examples: list[Example] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def count(self, label: str) -> int:
        return [example.spam for example in self.examples].count(label == "spam")

    @property
    def rarer(self) -> int:
        return min(map(self.count, LABELS))


@dataclass(frozen=True, eq=False)
class NamedPath:
    """A path from --ham, --spam or --data. `wanted` is what it should hold."""

    path: Path
    wanted: str
    read: Callable[[], Iterator[Found]]
    exclude: Collection[Path] = ()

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
        NamedPath(path, LABELS[is_spam], partial(_read_folder, path, is_spam, named), named)
        for path, is_spam in folders
    ] + [NamedPath(path, "mail", partial(read_table, path, layout)) for path in tables]


def read_example(source: str, stored: Stored, spam: bool) -> Example:
    gist, message = parse(Unparsed(stored))
    return Example(source, stored.origin, spam, gist, message, received=gist.received)


def features_of(examples: Sequence[Example], recipe: Recipe) -> list[Features]:
    """Without whole messages, the recipe must be that of their gists, but perhaps for signals."""
    if not examples or isinstance(kept := examples[0].kept, Message):
        return extract_all([example.message for example in examples], recipe)
    found = [np.frombuffer(example.gist.features, np.uint32) for example in examples]
    if kept.signals and not recipe.signals:
        return [each[: each.searchsorted(np.uint32(recipe.rows << STAGE_BITS))] for each in found]
    return found


def scores_of(examples: Sequence[Example], model: Model) -> list[float]:
    recipe, calibration, scores = model.description.recipe, model.description.calibration, []
    for first in track(range(0, len(examples), _SCORED_AT_ONCE), "Scoring"):
        some = examples[first : first + _SCORED_AT_ONCE]
        scores += [
            GTUBE_SCORE if example.gist.is_gtube else calibration.verdict(margin).score
            for example, margin in zip(some, model.margins(features_of(some, recipe)), strict=True)
        ]
    return scores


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
        copies.setdefault(example.gist.content, []).append(example)
    kept = Corpus([], list(corpus.skipped))
    for group in copies.values():
        if len(group) == 1:
            kept.examples.append(group[0])
            continue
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
        checked = only_live(found if is_folder else only_mail(found))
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
