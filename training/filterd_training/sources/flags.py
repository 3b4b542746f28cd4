"""The flags that name a whole mailbox. This loads no library, so that --help is quick."""

from argparse import ArgumentParser

from filterd.commands.folder_flags import add_folder_flags

SOURCE_SETTINGS = "max_training_messages", "imap_password_file", "imap_ca_file"


def add_scheduler(parser: ArgumentParser, work: str = "parse the mail") -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help=f"{work} on this Dask cluster")


def add_mailbox_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("mailboxes")
    group.add_argument(
        "--mailbox",
        action="extend",
        nargs="+",
        default=[],
        metavar="PATH_OR_URL",
        help="one user's mail or a server's, or imaps://USER@HOST; Junk is found by itself",
    )
    add_folder_flags(group)
    group.add_argument("--dry-run", action="store_true", help="show the folders, and stop")
