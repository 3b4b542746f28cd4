"""Which rows train and which test. Every candidate gets the same splits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from filterd.errors import FilterdError
from filterd_training.arrays import Labels

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows


def split_by_time(spam: Labels, test_size: float) -> Split:
    """The last of each class are the test: a random cut would share out each spam campaign."""
    is_test = np.zeros(len(spam), bool)
    for members in (np.flatnonzero(spam), np.flatnonzero(~spam)):
        is_test[members[round(len(members) * (1 - test_size)) :]] = True
    return _checked(Split(np.flatnonzero(~is_test), np.flatnonzero(is_test)), spam)


def split_at_random(spam: Labels, test_size: float, seed: int) -> Split:
    """The rows that scikit-learn's train_test_split gives, so that others' figures compare."""
    try:
        rows = train_test_split(np.arange(len(spam)), test_size=test_size, random_state=seed)
    except ValueError:
        rows = np.arange(0), np.arange(len(spam))
    return _checked(Split(*rows), spam)


def share_of(split: Split, spam: Labels, share: float) -> Split:
    """The same test, with that share of each class's training rows: in time order, the newest."""
    parts = [split.train[spam[split.train] == label] for label in (False, True)]
    kept = np.concatenate([rows[-max(round(len(rows) * share), 1) :] for rows in parts])
    return Split(split.train[np.isin(split.train, kept)], split.test)


def _checked(split: Split, spam: Labels) -> Split:
    for part, rows in (("train", split.train), ("test", split.test)):
        for label, count in (("ham", (~spam[rows]).sum()), ("spam", spam[rows].sum())):
            if not count:
                raise FilterdError(
                    f"the split leaves no {label} to {part} on."
                    f" Pass more {label}, or another --test-size."
                )
    return split
