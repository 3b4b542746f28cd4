"""A private Exim on loopback, from the package that .ci/unpack-exim unpacks."""

import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import needs
from tests.support.programs import HOST, free_port, is_listening, wait_until

PROGRAM = Path("/opt/exim4/usr/sbin/exim4")
USER = "Debian-exim"

# Like Debian's own configuration, it relays for loopback.
_CONFIG = """
exim_path = {program}
spool_directory = {root}/spool
log_file_path = {root}/%slog
pid_file_path = {root}/pid
primary_hostname = mx.example.org
local_interfaces = <; {interfaces}
deliver_drop_privilege = true
keep_environment =
tls_advertise_hosts =
smtp_accept_max = 200
smtp_accept_queue_per_connection = 0
log_selector = +received_recipients
domainlist local_domains = example.org
hostlist relay_from_hosts = 127.0.0.1
acl_smtp_rcpt = acl_check_rcpt
acl_smtp_data = acl_check_data
{main}

begin acl
acl_check_rcpt:
{rcpt_acl}
  accept hosts = +relay_from_hosts
  require message = relay not permitted
          domains = +local_domains
  require verify = recipient
  accept
acl_check_data:
{data_acl}
  accept
{acls}

begin routers
{routers}
mailboxes:
  driver = accept
  domains = +local_domains
  local_parts = office : archive
  transport = maildir

begin transports
{transports}
maildir:
  driver = appendfile
  directory = {root}/mail/$local_part_data
  maildir_format
  return_path_add
  envelope_to_add
  user = {user}

begin authenticators
{authenticators}

begin retry
* * F,1h,1s
"""
_PIECES = dict.fromkeys(
    ["main", "rcpt_acl", "data_acl", "acls", "routers", "transports", "authenticators"], ""
)


@dataclass
class Exim:
    root: Path
    port: int

    @property
    def log(self):
        return "".join(path.read_text(errors="replace") for path in self.root.glob("*log"))

    def delivered(self, user="office"):
        return sorted((self.root / "mail" / user / "new").glob("*"))


@contextmanager
def running_exim(more_ports=(), **pieces):
    """Each of `pieces` (see _PIECES) goes before what is there. No other domain is routed."""
    if not PROGRAM.exists():
        needs.missing("Exim: run .ci/unpack-exim")
    needs.root("to start Exim as its own user")
    with needs.open_folder() as root:
        exim = Exim(root, free_port())
        shutil.chown(root, USER, USER)
        interfaces = "; ".join(f"{HOST}.{port}" for port in (exim.port, *more_ports))
        places = {"program": PROGRAM, "root": root, "user": USER, "interfaces": interfaces}
        (root / "exim.conf").write_text(_CONFIG.format(**places, **_PIECES | pieces))
        command = [PROGRAM, "-C", root / "exim.conf", "-bdf"]
        with (
            (root / "startlog").open("wb") as output,
            subprocess.Popen(
                command, cwd=root, stderr=output, user=USER, group=USER, extra_groups=[]
            ) as process,
        ):
            try:
                wait_until(lambda: process.poll() is not None or is_listening(exim.port))
                assert process.poll() is None, exim.log
                yield exim
            finally:
                process.terminate()
