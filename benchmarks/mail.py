"""The mail that a benchmark runs on."""

import random
from pathlib import Path

from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Stored


def shuffled(*paths: Path) -> list[Stored]:
    found = [item for path in paths for item in read_path(path) if isinstance(item, Stored)]
    random.Random(0).shuffle(found)
    return found
