"""A private Dovecot on loopback: IMAP, LMTP, Sieve and imapsieve. Any user name is an account."""

import imaplib
import shutil
import smtplib
import ssl
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import needs
from tests.support.programs import HOST, free_port, is_listening, wait_until

PASSWORD = "test-password"
MAIL_USER = "nobody"

_CONFIG = """
base_dir = {root}/run
state_dir = {root}/run
log_path = {root}/log
hostname = imap.example.org
postmaster_address = postmaster@example.org
listen = {host}
protocols = imap lmtp
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
mail_location = maildir:~/Maildir
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = passwd-file
  args = {root}/users
  default_fields = uid={user} gid=nogroup home={root}/mail/%u
}}
userdb {{
  driver = static
  args = uid={user} gid=nogroup home={root}/mail/%u allow_all_users=yes
}}
namespace inbox {{
  inbox = yes
{mailboxes}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {dovecot.imap_port}
  }}
  inet_listener imaps {{
    port = {dovecot.imaps_port}
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {dovecot.lmtp_port}
  }}
}}
"""
_MAILBOX = "  mailbox {0} {{\n    auto = subscribe\n    special_use = \\{0}\n  }}"
_TLS = "ssl = yes\nssl_cert = <{root}/certificate.pem\nssl_key = <{root}/key.pem\n"
_COMPRESSION = "mail_plugins = $mail_plugins zlib\nplugin {{\n  zlib_save = {}\n}}\n"
_QUOTA = """mail_plugins = $mail_plugins quota
plugin {
  quota = maildir:User
  quota_grace = 0
}
"""
_SIEVE = "protocol lmtp {\n  mail_plugins = $mail_plugins sieve\n}\n"


@dataclass
class Dovecot:
    root: Path
    imap_port: int
    lmtp_port: int
    imaps_port: int

    @property
    def log(self):
        return (self.root / "log").read_text(errors="replace")

    @property
    def certificate(self):
        """With `tls`. It is its own authority, and is made out to localhost and 127.0.0.1."""
        return self.root / "certificate.pem"

    @property
    def lmtp_socket(self):
        return self.root / "run/lmtp"

    def maildir(self, user):
        return self.root / "mail" / user / "Maildir"

    def delivered(self, user, folder=""):
        place = self.maildir(user) / (f".{folder}" if folder else "")
        return sorted([*place.glob("new/*"), *place.glob("cur/*")])

    def deliver(self, user, raw):
        with smtplib.LMTP(HOST, self.lmtp_port, "client.test", timeout=60) as client:
            client.sendmail("sender@example.net", user, raw)

    def imap(self, user):
        """A client that has logged in. Use it in a `with`."""
        client = imaplib.IMAP4(HOST, self.imap_port, timeout=60)
        if self.imaps_port:
            client.starttls(ssl.create_default_context(cafile=self.certificate))
        client.login(user, PASSWORD)
        return client


@contextmanager
def running_dovecot(settings="", *, tls=False, compression=None, sieve=None, quotas=None):
    """`settings` is more configuration, or a function of the Dovecot that returns some.

    `compression` is gz, bz2, lz4 or zstd. `sieve` is a script to run at each delivery. `quotas`
    holds bytes by user.
    """
    for part in ("imap", "lmtp"):
        if not Path("/usr/lib/dovecot", part).exists():
            needs.missing(f"Dovecot's {part} server")
    needs.root("to start Dovecot")
    with needs.open_folder() as root:
        dovecot = Dovecot(root, free_port(), free_port(), free_port() if tls else 0)
        config = _lay_out(dovecot, compression, sieve, quotas or {})
        config += settings(dovecot) if callable(settings) else settings
        (root / "dovecot.conf").write_text(config + "\n")
        command = [needs.program("dovecot"), "-F", "-c", root / "dovecot.conf"]
        with subprocess.Popen(command) as process:
            try:
                wait_until(lambda: process.poll() or is_listening(dovecot.lmtp_port), 60)
                assert process.poll() is None
                yield dovecot
            finally:
                process.terminate()


def make_certificate(folder):
    """Write certificate.pem and key.pem, for localhost and 127.0.0.1."""
    words = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost"
        f" -addext subjectAltName=DNS:localhost,IP:{HOST} -keyout key.pem -out certificate.pem"
    )
    command = [needs.program("openssl"), *words.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def _lay_out(dovecot, compression, sieve, quotas):
    root = dovecot.root
    for folder in ("mail", "sieve"):
        (root / folder).mkdir()
        shutil.chown(root / folder, MAIL_USER)
    rules = [f"{user}:::::::userdb_quota_rule=*:bytes={size}\n" for user, size in quotas.items()]
    (root / "users").write_text("".join(rules))
    mailboxes = "\n".join(map(_MAILBOX.format, ["Junk", "Trash", "Sent", "Drafts"]))
    values = {"host": HOST, "password": PASSWORD, "user": MAIL_USER, "mailboxes": mailboxes}
    config = _CONFIG.format(root=root, dovecot=dovecot, **values)
    if dovecot.imaps_port:
        make_certificate(root)
        config += _TLS.format(root=root)
    if compression:
        config += _COMPRESSION.format(compression)
    if quotas:
        config += _QUOTA
    if sieve:
        (root / "sieve/delivery.sieve").write_text(sieve)
        config += f"{_SIEVE}plugin {{\n  sieve_before = {root}/sieve/delivery.sieve\n}}\n"
    return config
