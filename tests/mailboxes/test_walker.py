import os

import pytest

from filterd.errors import FilterdError
from filterd.mailboxes.folders import Entry, Flags
from filterd.mailboxes.roles import Overrides
from filterd.mailboxes.stored import Stored
from filterd.mailboxes.walker import open_mailbox
from tests.support import needs
from tests.support.mail import HAM, message
from tests.support.mailboxes import write

SEPARATOR = b"From a@example.net Mon Mar  2 09:00:00 2026\n"
MBOX = (SEPARATOR + HAM + b"\n") * 2


def roles(path, *overrides):
    with open_mailbox(path, None, *overrides) as box:
        counts = [sum(isinstance(e, Entry) for e in folder.entries()) for folder in box.folders]
    return {(f.user, f.name): f.role for f, count in zip(box.folders, counts, strict=True) if count}


def labels(path):
    with open_mailbox(path) as box:
        entries = [(f, e) for f in box.folders for e in f.entries() if isinstance(e, Entry)]
    return [(f.label(e), Flags.SEEN in e.flags) for f, e in sorted(entries, key=lambda p: p[1].key)]


def test_a_servers_users_and_their_folders_are_found(tmp_path):
    folders = {
        "example.org/ann/Maildir": ("ann@example.org", "INBOX", "good"),
        "example.org/ann/Maildir/.Junk": ("ann@example.org", "Junk", "junk"),
        "example.org/ann/Maildir/.Junk.Not spam": ("ann@example.org", "Junk/Not spam", "good"),
        "example.org/ann/Maildir/.Trash.Junk": ("ann@example.org", "Trash/Junk", "trash"),
        "example.org/ann/Maildir/.Spam reports": ("ann@example.org", "Spam reports", "unclear"),
        "example.org/bo": ("bo@example.org", "INBOX", "good"),
        "example.org/bo/.&BCEEPwQwBDw-": ("bo@example.org", "Спам", "junk"),
        "example.org/bo/.Entw&APw-rfe": ("bo@example.org", "Entwürfe", "drafts"),
        "example.org/bo/.INBOX.Junk E-mail": ("bo@example.org", "INBOX/Junk E-mail", "junk"),
        "example.org/bo/.R&-D": ("bo@example.org", "R&D", "good"),
        "home/cy/Mail/INBOX": ("cy", "INBOX", "good"),
        "home/cy/Mail/[Gmail]/Sent Mail": ("cy", "[Gmail]/Sent Mail", "sent"),
        "home/di/Maildir": ("di", "INBOX", "good"),
    }
    write(tmp_path, {f"{path}/cur/1": HAM for path in folders} | {"home/di/notes/1.eml": HAM})
    assert roles(tmp_path) == {(user, name): role for user, name, role in folders.values()}
    assert roles(tmp_path / "example.org/ann/Maildir/.Junk")["", "Junk"] == "junk"
    overrides = Overrides(junk=["spam rep*"], good=["[Gmail]/*"], skip=["bo@*:*"])
    chosen = roles(tmp_path, overrides)
    assert chosen["ann@example.org", "Spam reports"] == "junk"
    assert chosen["cy", "[Gmail]/Sent Mail"] == "good"
    assert chosen["bo@example.org", "Спам"] == "skipped"


@pytest.mark.parametrize(
    "files",
    [
        {"Inbox": MBOX, "Inbox.msf": b"// mork", "Inbox.sbd/Junk": MBOX, "Trash": MBOX},
        {"Inbox/1.eml": HAM, "Junk Email/a.eml": SEPARATOR + HAM, "Deleted Items/1.eml": HAM},
        {"INBOX.mbox/mbox": MBOX, "Junk.mbox/mbox": MBOX, "Deleted Messages.mbox/mbox": MBOX},
        {"ham.mbox": MBOX, "spam.mbox": MBOX, "trash.mbox": MBOX},
        {"Inbox": MBOX, "2025-spam.mbox": SEPARATOR + HAM, "Trash-1": MBOX},
        {"Archives.sbd/2025": MBOX, "2025 Junk": MBOX, "Trash/1": SEPARATOR + HAM},
        {"ham/1": HAM, "spam/2025/1": HAM, "trash/cur/1": HAM},
    ],
)
def test_what_mail_programs_keep_and_export_is_understood(tmp_path, files):
    assert sorted(roles(write(tmp_path, files)).values()) == ["good", "junk", "trash"]


@pytest.mark.parametrize("named", ["Junk.mbox", "Junk.mbox/mbox"])
def test_one_folder_of_apples_export_keeps_its_name(tmp_path, named):
    assert roles(write(tmp_path, {"Junk.mbox/mbox": MBOX}) / named) == {("", "Junk"): "junk"}


def test_debians_spool_and_home_folders_belong_to_their_users(tmp_path):
    folders = {
        "var/mail/ann": ("ann", "INBOX", "good"),
        "var/mail/bo": ("bo", "INBOX", "good"),
        "var/mail/spam": ("", "var/mail/spam", "junk"),
        "home/ann/mail/Junk": ("ann", "Junk", "junk"),
        "home/bo/mail/lists/proofs": ("bo", "lists/proofs", "good"),
        "home/bo/mail/Sent": ("bo", "Sent", "sent"),
        "home/bo/mail/sent-mail-jan-2026": ("bo", "sent-mail-jan-2026", "sent"),
        "home/bo/mail/postponed-msgs": ("bo", "postponed-msgs", "drafts"),
        "home/bo/mbox": ("bo", "mbox", "good"),
        "srv/mail/di": ("di", "INBOX", "good"),
    }
    write(tmp_path, dict.fromkeys(folders, MBOX) | {"srv/mail/cy/Maildir/cur/1": HAM})
    expected = {(user, name): role for user, name, role in folders.values()}
    assert roles(tmp_path) == expected | {("cy", "INBOX"): "good"}
    assert roles(tmp_path / "var/mail/ann") == {("ann", "INBOX"): "good"}


@pytest.mark.parametrize("homes", ["home", "export/staff"])
def test_only_the_mail_in_a_home_is_read(tmp_path, homes):
    mail = {
        "ann/mail/Junk": MBOX,
        "bo/Maildir/cur/1": HAM,
        "bo/mail/Junk": MBOX,
        "vmail/example.org/di/Maildir/cur/1": HAM,
        "vmail/example.org/ed/INBOX": MBOX,
        "bo/example.net/fay/cur/1": HAM,
    }
    rest = {".profile": b"", "Downloads/a.eml": HAM, "src/fix.patch": MBOX, "work/inbox/1": HAM}
    rest |= {"old/Inbox": MBOX}
    rest |= {"lib/tests/sample/cur/1": HAM, "app/.git/HEAD": b"", "app/Maildir/cur/1": HAM}
    users = "ann", "bo", "cy", "vmail"
    write(tmp_path / homes, mail | {f"{u}/{name}": rest[name] for u in users for name in rest})
    assert roles(tmp_path) == {
        **dict.fromkeys([("ann", "Junk"), ("bo", "Junk")], "junk"),
        **{(user, "INBOX"): "good" for user in ("bo", "di@example.org", "ed@example.org")},
        ("fay@example.net", "INBOX"): "good",
    }
    assert roles(tmp_path / homes / "ann") == {("ann", "Junk"): "junk"}


@pytest.mark.parametrize(
    ("path", "user"),
    [
        ("home/shop/imap/example.org/ann/Maildir", "ann@example.org"),
        ("home/shop/homes/ann/Maildir", "ann"),
        ("home/shop/ann", "ann"),
        ("home/ann/.mail", "ann"),
        ("vmail1/example.org/a/n/n/ann-2026.01.02.10.11.12/Maildir", "ann@example.org"),
        ("vmail/example.org/ann.lee/home/Maildir", "ann.lee@example.org"),
        ("vmail/example.org/inbox", "inbox@example.org"),
    ],
)
def test_hosting_panels_users_are_found_and_named_as_they_log_in(tmp_path, path, user):
    files = [f"{path}/cur/1", f"{path}/.Junk/cur/1", "home/shop/Maildir/cur/1"]
    assert roles(write(tmp_path, dict.fromkeys(files, HAM))) == {
        ("shop", "INBOX"): "good",
        (user, "INBOX"): "good",
        (user, "Junk"): "junk",
    }


def test_a_mail_folder_called_home_is_no_home_and_links_do_not_lead_out_of_one(tmp_path):
    files = {"home/ann/mail/Junk": MBOX, "home/ann/mail/home/bills/gas": MBOX}
    write(tmp_path, files | {"elsewhere/bo/Maildir/cur/1": HAM})
    (tmp_path / "home/ann/disk").symlink_to(tmp_path)
    assert roles(tmp_path / "home") == {("ann", "Junk"): "junk", ("ann", "home/bills/gas"): "good"}


def test_kmails_subfolders_and_cyruss_users_are_found(tmp_path):
    kmail = ["inbox/cur/1", ".inbox.directory/Spam/cur/1"]
    assert roles(write(tmp_path / "ann", dict.fromkeys(kmail, HAM)))["ann", "inbox/Spam"] == "junk"
    cyrus = {"user/bin/cyrus.header": b"\xa1", "user/bin/1.": HAM, "user/bin/Junk/1.": HAM}
    found = roles(write(tmp_path / "spool", cyrus))
    assert found == {("bin", "INBOX"): "good", ("bin", "Junk"): "junk"}


def test_cpanels_addresses_are_users_of_their_own(tmp_path):
    folders = {
        "": ("shop", "INBOX", "good"),
        "example.org/ann": ("ann@example.org", "INBOX", "good"),
        "example.org/ann/.spam": ("ann@example.org", "spam", "junk"),
        "example.org/contacts": ("contacts@example.org", "INBOX", "good"),
        "example.org/bulk": ("bulk@example.org", "INBOX", "unclear"),
        "example.org/spam": ("spam@example.org", "INBOX", "unclear"),
        "example.org/spam/.Trash": ("spam@example.org", "Trash", "trash"),
    }
    top = write(tmp_path / "home/shop/mail", {f"./{path}/cur/1": HAM for path in folders})
    (top / ".ann@example_org").symlink_to("example.org/ann")
    assert roles(tmp_path) == {(user, name): role for user, name, role in folders.values()}


@pytest.mark.parametrize("with_inbox", [["INBOX"], []])
def test_offlineimaps_dotted_names_are_levels(tmp_path, with_inbox):
    names = {"[Gmail].Trash": "trash", "INBOX.Junk": "junk", "[Gmail].Sent Mail": "sent"}
    write(tmp_path, {f"{name}/cur/1": HAM for name in [*names, *with_inbox]})
    found = {name: role for (_user, name), role in roles(tmp_path).items() if name != "INBOX"}
    assert found == {name.replace(".", "/"): role for name, role in names.items()}


def test_dovecots_own_files_and_placeholder_pass_in_silence(tmp_path):
    placeholder = SEPARATOR + (
        b"Date: Mon, 02 Mar 2026 09:00:00 +0000\n"
        b"From: Mail System Internal Data <MAILER-DAEMON@mx>\n"
        b"Subject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA\n"
        b"X-IMAP: 1772442000 0000000002\n\nNot a real message.\n\n"
    )
    write(tmp_path, {"Junk": placeholder + MBOX, "Old": placeholder, ".subscriptions": b"Junk\n"})
    with open_mailbox(tmp_path) as box:
        assert [entry.read().raw for f in box.folders for entry in f.entries()] == [HAM] * 2


def test_numbered_messages_stay_one_folder(tmp_path):
    write(tmp_path, {f"spam/{number}": SEPARATOR + HAM for number in range(3)})
    assert roles(tmp_path) == {("", "spam"): "junk"}


def test_gmails_export_of_all_mail_is_read_by_its_labels(tmp_path):
    def export(*names):
        tops = [f"X-GM-THRID: 1\nX-Gmail-Labels: {name}\n".encode() for name in names]
        return b"".join(SEPARATOR + top + HAM for top in tops)

    whole = "All mail Including Spam and Trash.mbox"
    write(tmp_path, {whole: export("Inbox", "Spam", "Papierkorb", "Gesendet", "Inbox,Bulk")})
    assert [label for label, _seen in labels(tmp_path)] == ["ham", "spam", None, None, "ham"]
    write(tmp_path, {"Maybe spam.mbox": export("Maybe spam")})
    assert roles(tmp_path)["", "Maybe spam"] == "unclear"


def test_a_maildirs_flags_and_keywords_count(tmp_path):
    keywords = b"0 $NotJunk\n1 $Junk\n"
    files = {"dovecot-keywords": keywords, ".Junk/dovecot-keywords": keywords}
    names = "new/1 cur/2:2,RS cur/3:2,Sb cur/4:2,ST cur/5:2,D .Junk/cur/6:2, .Junk/cur/7:2,Sa"
    write(tmp_path, files | dict.fromkeys(names.split(), HAM))
    assert labels(tmp_path) == [
        *[("ham", False), ("ham", True), ("spam", True), (None, True), (None, False)],
        *[("spam", False), (None, True)],
    ]


def test_an_mboxs_flags_and_gmails_labels_count(tmp_path):
    tops = ["Status: RO", "X-Mozilla-Status: 0009", "X-Keywords: $Junk", "X-Gmail-Labels: Spam"]
    tops += [f"X-GM-THRID: 1\nX-Gmail-Labels: {name}" for name in ("Spam,Unread", "Sent,Opened")]
    write(tmp_path, {"all": b"".join(SEPARATOR + top.encode() + b"\n" + HAM for top in tops)})
    assert labels(tmp_path / "all") == [
        *[("ham", True), (None, True), ("spam", False), ("ham", False)],
        *[("spam", False), (None, True)],
    ]


def test_a_users_link_does_not_lead_into_anothers_mail(tmp_path):
    needs.root("to give files to other users")
    write(tmp_path, {"ann/cur/1": message("private"), "all/eve/cur/1": HAM})
    for name, target in {"all/eve/cur/2": "ann/cur/1", "all/eve/.Junk": "ann"}.items():
        (tmp_path / name).symlink_to(tmp_path / target)
        os.lchown(tmp_path / name, 12345, 12345)
    (tmp_path / "all/loop").symlink_to(tmp_path / "all")
    with open_mailbox(tmp_path / "all") as box:
        found = [entry.read() for folder in box.folders for entry in folder.entries()]
    assert [item.raw for item in found if isinstance(item, Stored)] == [HAM]


def test_what_cannot_be_walked_is_named(tmp_path):
    (tmp_path / "ann/mailboxes/INBOX/dbox-Mails").mkdir(parents=True)
    with pytest.raises(FilterdError, match="dbox format"):
        roles(tmp_path)
    with pytest.raises(FilterdError, match="No such file"):
        roles(tmp_path / "gone")
