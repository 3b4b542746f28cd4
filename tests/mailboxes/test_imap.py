"""Against a real Dovecot."""

import re

import pytest

from filterd.errors import FilterdError
from filterd.mailboxes.accounts import Credentials
from filterd.mailboxes.folders import Flags
from filterd.mailboxes.read_ahead import BYTES_AHEAD
from filterd.mailboxes.stored import Skipped
from filterd.mailboxes.walker import open_mailbox
from tests.support.dovecot import PASSWORD, running_dovecot
from tests.support.mail import message

USER = "ann@example.org"
ODD_JUNK = 'namespace inbox {\n mailbox "Müll" {\n special_use = \\Junk\n auto = create\n }\n}\n'
NOON = 1772452800
MAIL = [
    ("INBOX", "", "unread"),
    ("INBOX", r"(\Seen)", "read"),
    ("INBOX", "($Junk)", "marked"),
    ("INBOX", r"(\Deleted)", "deleted"),
    ("M&APw-ll", "", "junk"),
    ("Trash", "", "trash"),
    ("Sent", r"(\Seen)", "sent"),
]


@pytest.fixture(scope="module")
def server():
    with running_dovecot(ODD_JUNK, tls=True) as dovecot:
        with dovecot.imap(USER) as client:
            for folder, flags, text in MAIL:
                date = '" 2-Mar-2026 13:00:00 +0100"'
                assert client.append(folder, flags, date, message(text))[0] == "OK"
        yield dovecot


@pytest.fixture
def credentials(server, tmp_path):
    (tmp_path / "password").write_text(f"\ufeff{PASSWORD}\r\n")
    return Credentials(tmp_path / "password", server.certificate)


def contents(location, credentials=None):
    with open_mailbox(location, credentials) as box:
        return {
            entry.read().raw.split()[-1].decode(): (
                folder.label(entry),
                entry.flags,
                entry.received,
            )
            for folder in box.folders
            for entry in folder.entries()
        }


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_an_account_is_read_and_left_as_it_was(server, credentials, scheme):
    def files():
        return sorted(server.maildir(USER).glob("**/[cn][ue][rw]/*"))

    before, port = files(), getattr(server, f"{scheme}_port")
    assert len(before) == len(MAIL)
    assert contents(f"{scheme}://{USER}@localhost:{port}", credentials) == {
        "unread": ("ham", Flags.NONE, NOON),
        "read": ("ham", Flags.SEEN, NOON),
        "marked": ("spam", Flags.JUNK, NOON),
        "deleted": (None, Flags.DELETED, NOON),
        "junk": ("spam", Flags.NONE, NOON),
        "trash": (None, Flags.NONE, NOON),
        "sent": (None, Flags.SEEN, NOON),
    }
    assert files() == before


def test_messages_of_any_size_come_whole(server, credentials):
    mail = [message("word\n" * lines) for lines in (1, 2, BYTES_AHEAD // 3, 3, 4, 5)]
    with server.imap("bo@example.org") as client:
        for raw in mail:
            client.append("INBOX", None, None, raw)
    url = f"imaps://bo@example.org@localhost:{server.imaps_port}/INBOX"
    with open_mailbox(url, credentials) as box:
        assert [entry.read().raw for entry in box.folders[0].entries()] == mail


def test_a_file_that_the_server_cannot_read_costs_no_other(server, credentials):
    with server.imap("cy@example.org") as client:
        for number in range(12):
            client.append("INBOX", None, None, message(f"number {number}"))
    files = server.maildir("cy@example.org").glob("[cn][ue][rw]/*")
    next(path for path in files if b"number 4" in path.read_bytes()).chmod(0)
    url = f"imaps://cy@example.org@localhost:{server.imaps_port}/INBOX"
    with open_mailbox(url, credentials) as box:
        found = [entry.read() for entry in box.folders[0].entries()]
    assert [isinstance(one, Skipped) for one in found] == [number == 4 for number in range(12)]


def test_a_url_may_name_one_folder(server, credentials):
    url = f"imaps://ann%40example.org@localhost:{server.imaps_port}/M%C3%BCll"
    assert list(contents(url, credentials)) == ["junk"]


def test_dovecots_own_files_give_the_same_flags(server):
    found = contents(server.maildir(USER))
    assert [found[text][0] for text in ("read", "marked", "deleted")] == ["ham", "spam", None]


def test_each_failure_is_one_line_without_the_password(server, credentials, tmp_path):
    url = f"imaps://{USER}@localhost:{server.imaps_port}"
    (tmp_path / "wrong").write_text("not-it")
    for location, given, cause in [
        (url, Credentials(credentials.password_file), "cannot trust .* --imap-ca-file"),
        (url, Credentials(), "needs a password"),
        (url, Credentials(credentials.password_file, tmp_path / "wrong"), "cannot use"),
        (url.replace("ann", f"ann:{PASSWORD}"), credentials, "a password in a URL"),
        (url.replace(USER + "@", ""), credentials, "a user and a host"),
        (url.replace("imaps", "pop3s"), credentials, "Write imaps://"),
        (f"imaps://{USER}@localhost:{server.imap_port}", credentials, "starts with TLS"),
        (url + "/Gone", credentials, "no mail folder"),
        (url, Credentials(tmp_path / "wrong", server.certificate), "refused the login"),
    ]:
        with pytest.raises(FilterdError, match=cause) as caught:
            contents(location, given)
        assert not re.search(f"\n|:{PASSWORD}|not-it", str(caught.value))


def test_no_password_is_sent_to_a_server_without_tls(credentials):
    with running_dovecot() as plain:
        with pytest.raises(FilterdError, match="STARTTLS"):
            contents(f"imap://{USER}@localhost:{plain.imap_port}", credentials)
        assert USER not in plain.log
