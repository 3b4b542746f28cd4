"""`filterd labels`: list the labelled messages, or export them as folders."""

import json
import os
import time
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from filterd.commands.label_flags import named_reporter, owned_state
from filterd.errors import FilterdError
from filterd.feedback.labels import Vote
from filterd.feedback.store import Labelled, open_store
from filterd.message.headers import read_header
from filterd.server.settings import load_settings
from filterd.text import printable

Listing = Iterable[tuple[Labelled, list[Vote]]]


def run(arguments: Namespace) -> None:
    with open_store(owned_state(load_settings(vars(arguments))).labels) as store:
        wanted = store.labelled(named_reporter(arguments))
        listing = ((kept, store.votes(kept.key)) for kept in wanted)
        if arguments.export:
            print(
                printable(f"exported {_export(listing, arguments.export):,} to {arguments.export}")
            )
            return
        for kept, votes in listing:
            print(json.dumps(_facts(kept, votes)) if arguments.json else _line(kept))


def _export(listing: Listing, folder: Path) -> int:
    if folder.exists() and any(folder.iterdir()):
        raise FilterdError(f"{folder} is not empty. Pass a new folder.")
    os.umask(0o077)  # It is other people's mail.
    folder.mkdir(parents=True, exist_ok=True)
    count = 0
    with (folder / "labels.jsonl").open("w") as index:
        for kept, votes in listing:
            place = "unconfirmed" if kept.source == "unconfirmed" else kept.actual
            name = f"{place}/{kept.time}.{kept.key}.eml"
            (folder / place).mkdir(exist_ok=True)
            (folder / name).write_bytes(kept.raw)
            print(json.dumps({"path": name, **_facts(kept, votes)}), file=index)
            count += 1
    return count


def _facts(kept: Labelled, votes: list[Vote]) -> dict[str, object]:
    return {
        "id": kept.key,
        "time": kept.time,
        "label": kept.actual,
        "source": kept.source,
        "model": kept.model,
        "predicted": kept.predicted,
        "votes": [vote._asdict() for vote in votes],
    }


def _line(kept: Labelled) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(kept.time))
    names = ",".join(name or "-" for name in kept.reporters)
    subject = read_header(kept.raw)[0].text(b"subject")[:60]
    return printable(f"{kept.key}  {day}  {kept.actual:4}  {kept.source:11}  {names}  {subject}")
