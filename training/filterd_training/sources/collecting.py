"""From what the operator named to a corpus."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.folders import Folder
from filterd.mailboxes.roles import Role
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tree import natural_key
from filterd.mailboxes.walker import Mailbox, check_names, open_mailbox
from filterd.model.recipe import Recipe
from filterd_training.corpus import Corpus, Example, NamedPath, named_paths
from filterd_training.sources.cache import Cache
from filterd_training.sources.choices import describe_choice
from filterd_training.sources.named import Sources
from filterd_training.sources.offers import Shelf
from filterd_training.sources.reading import read_gists, read_whole
from filterd_training.sources.sampling import Census
from filterd_training.sources.shelves import folder_shelf, path_shelf


@dataclass(frozen=True)
class Survey:
    """The sources, listed and counted. Nothing has been parsed yet."""

    sources: Sources
    mailboxes: dict[str, Mailbox]
    folders: dict[Folder, Shelf]
    paths: dict[NamedPath, Shelf]
    census: Census
    cache: Cache

    def describe(self) -> Iterator[str]:
        counts = {folder: self.census.counts[shelf] for folder, shelf in self.folders.items()}
        for location, box in self.mailboxes.items():
            yield from describe_choice(location, {f: counts.get(f) for f in box.folders})
        if (total := self.census.count(False) + self.census.count(True)) > self.sources.limit:
            yield (
                f"Of {total:,} messages, a sample of {self.sources.limit:,} is read, favouring"
                " recent ones. --max-training-messages sets its size."
            )

    def check(self) -> None:
        """A name that gives no mail is most likely a slip."""
        for named, shelf in self.paths.items():
            if not self.census.counts[shelf]:
                raise named.is_empty(self.census.skipped[shelf])
        folders = [folder for box in self.mailboxes.values() for folder in box.folders]
        check_names(self.sources.overrides, folders)
        for spam, wanted, flag in ((True, "spam", "junk"), (False, "good mail", "good")):
            if self.mailboxes and not self.census.count(spam):
                raise FilterdError(
                    f"no {wanted} found in {', '.join(self.mailboxes)}. Name its folder with"
                    f" --{flag}-folder, or add some with --{'spam' if spam else 'ham'} PATH."
                )

    def corpus(self, observe: Callable[[Stored], None] = lambda _stored: None) -> Corpus:
        """Read the sample, as whole messages. `observe` is shown each as it was stored."""
        self.cache.save({})
        return self._gathered(read_whole(self.census.draw(self.sources.limit), observe))

    def gists(self, recipe: Recipe, tasks: int) -> Corpus:
        """Read the sample, and keep only what that recipe needs of each message."""
        drawn = self.census.draw(self.sources.limit)
        return self._gathered(read_gists(drawn, recipe, self.cache, tasks))

    @property
    def rarer(self) -> int:
        """About how many messages of the rarer class the sample has, with their duplicates."""
        return min(self.census.count(False), self.census.count(True), self.sources.limit // 2)

    def _gathered(self, read: Iterable[Example | Skipped]) -> Corpus:
        skipped = [item for box in self.mailboxes.values() for item in box.skipped]
        skipped += [item for items in self.census.skipped.values() for item in items]
        examples = []
        for found in read:
            if isinstance(found, Skipped):
                skipped.append(found)
            else:
                examples.append(found)
        return Corpus(self._in_name_order(examples), skipped)

    def _in_name_order(self, examples: list[Example]) -> list[Example]:
        """A disk lists files in any order, and the same mail must give the same model."""
        unordered = {folder.origin for folder in self.folders}
        ordered: list[Example] = []
        for source, run in groupby(examples, lambda example: example.source):
            members = list(run)
            if source in unordered:
                members.sort(key=lambda example: natural_key(example.origin))
            ordered += members
        return ordered


@contextmanager
def shown_survey(
    sources: Sources, show: Callable[..., None], cache_file: Path | None = None
) -> Iterator[Survey]:
    """For a first reading: say what was chosen before anything is learnt, and refuse slips."""
    with survey(sources, cache_file=cache_file) as found:
        for line in found.describe():
            show(line)
        sys.stdout.flush()
        found.check()
        yield found


@contextmanager
def survey(
    sources: Sources, more: Sequence[Shelf] = (), cache_file: Path | None = None
) -> Iterator[Survey]:
    with ExitStack() as stack:
        mailboxes = {
            name: stack.enter_context(open_mailbox(name, sources.credentials, sources.overrides))
            for name in sources.mailboxes
        }
        chosen = [
            f for box in mailboxes.values() for f in box.folders if f.role in (Role.GOOD, Role.JUNK)
        ]
        among_users = len({folder.user for folder in chosen if folder.user}) > 1
        folders = {folder: folder_shelf(folder, among_users) for folder in chosen}
        named = named_paths(sources.ham, sources.spam, sources.data, sources.layout)
        cache = Cache(cache_file)
        paths = {path: path_shelf(path, cache) for path in named}
        census = Census([*folders.values(), *paths.values(), *more])
        yield Survey(sources, mailboxes, folders, paths, census, cache)
