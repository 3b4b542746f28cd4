"""Show which folders were chosen, before anything is learnt from them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from filterd.feedback.labels import LABELS
from filterd.mailboxes.folders import Folder
from filterd.mailboxes.roles import Role

_GOOD_FOLDERS_SHOWN = 20


def describe_choice(location: str, folders: Mapping[Folder, Counter[bool] | None]) -> Iterator[str]:
    """`folders` counts the ham and spam in each, or has None if it was left out."""
    users = {folder.user for folder in folders if folder.user}
    yield f"Folders in {location}{f', of {len(users):,} users' if len(users) > 1 else ''}:"
    for spam, label in enumerate(LABELS):
        rows = _by_name(
            (f, each[bool(spam)]) for f, each in folders.items() if each and each[bool(spam)]
        )
        shown = rows if spam else rows[:_GOOD_FOLDERS_SHOWN]
        yield from (f"  {count:9,} {label:4}  {name}" for name, count in shown)
        if rest := rows[len(shown) :]:
            yield f"  {sum(count for _name, count in rest):9,} ham   in {len(rest):,} more folders"
    for role in Role:
        rows = _by_name((f, 0) for f, each in folders.items() if each is None and f.role is role)
        yield from (f"        left out  {name} ({role})" for name, _count in rows)
    yield "To choose otherwise, pass --junk-folder, --good-folder or --skip-folder NAME."


def _by_name(counted: Iterable[tuple[Folder, int]]) -> list[tuple[str, int]]:
    """The largest first."""
    by_name = defaultdict(list)
    for folder, count in counted:
        by_name[folder.name].append(count)
    return [
        (f"{name} of {len(counts):,} users" if len(counts) > 1 else name, sum(counts))
        for name, counts in sorted(by_name.items(), key=lambda row: (-sum(row[1]), row[0]))
    ]
