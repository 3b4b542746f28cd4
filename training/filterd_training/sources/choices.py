"""Show which folders were chosen, before anything is learnt from them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from filterd.mailboxes.folders import Folder
from filterd.mailboxes.roles import Role

_GOOD_FOLDERS_SHOWN = 20
_TITLES = {Role.GOOD: "ham", Role.JUNK: "spam"}


def describe_choice(location: str, folders: Mapping[Folder, int | None]) -> Iterator[str]:
    """`folders` gives the messages in each, or None if it was left out."""
    users = {folder.user for folder in folders if folder.user}
    yield f"Folders in {location}{f', of {len(users):,} users' if len(users) > 1 else ''}:"
    for role in Role:
        by_name = defaultdict(list)
        for folder, count in folders.items():
            if folder.role is role and count != 0:
                by_name[folder.name].append(count or 0)
        rows = sorted(by_name.items(), key=lambda row: (-sum(row[1]), row[0]))
        shown = rows[:_GOOD_FOLDERS_SHOWN] if role is Role.GOOD else rows
        for name, counts in shown:
            owners = f" of {len(counts):,} users" if len(counts) > 1 else ""
            if role in _TITLES:
                yield f"  {sum(counts):9,} {_TITLES[role]:4}  {name}{owners}"
            else:
                yield f"        left out  {name}{owners} ({role})"
        if rest := rows[len(shown) :]:
            yield f"  {sum(sum(row[1]) for row in rest):9,} ham   in {len(rest):,} more folders"
    yield "To choose otherwise, pass --junk-folder, --good-folder or --skip-folder NAME."
