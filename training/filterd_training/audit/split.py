"""Cut mail into the older part to learn from, and the newer to be judged on."""

from dataclasses import dataclass

from filterd.errors import FilterdError
from filterd.feedback.labels import LABELS
from filterd_training.corpus import CONTRADICTED, Corpus, Example, without_duplicates

NEWER_SHARE = 0.3
LEAST_OF_EACH = 5


@dataclass(frozen=True)
class Split:
    """With no `moment`, each class was cut by itself."""

    older: Corpus
    newer: Corpus
    moment: int | None


def split_in_time(corpus: Corpus) -> Split:
    """`corpus` is in time order. Junk reaches back less far than the rest, so the later of the
    two classes' cuts holds for both, unless that leaves too little to judge."""
    confirmed = [example for example in corpus.examples if example.confirmed]
    classes = [[e for e in confirmed if e.label == label] for label in LABELS]
    for label, members in zip(LABELS, classes, strict=True):
        if len(members) < LEAST_OF_EACH:
            raise FilterdError(
                f"found {len(members)} {label}, and an audit needs {LEAST_OF_EACH} at the very"
                f" least. Add some with --{label} PATH."
            )
    tails = [members[-round(len(members) * NEWER_SHARE) :] for members in classes]
    moment: int | None = max(tail[0].received or 0 for tail in tails)
    later = [[e for e in members if (e.received or 0) >= (moment or 0)] for members in classes]
    enough = max(min(map(len, tails)) // 3, 1)
    is_dated = all(tail[0].received for tail in tails)
    if not is_dated or not all(
        enough <= len(part) <= len(members) // 2
        for part, members in zip(later, classes, strict=True)
    ):
        later, moment = tails, None
    newer: list[Example] = [*later[0], *later[1]]
    held_out = {id(example) for example in newer}
    older = [
        example
        for example in corpus.examples
        if id(example) not in held_out and not (moment and (example.received or 0) >= moment)
    ]
    split = Split(without_duplicates(Corpus(older)), without_duplicates(Corpus(newer)), moment)
    if not split.newer.examples:
        raise FilterdError(f"all the newer mail is {CONTRADICTED}. Check the folders.")
    return split
