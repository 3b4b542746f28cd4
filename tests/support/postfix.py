"""A private Postfix on loopback, set up by the commands of docs/postfix.md."""

import pwd
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support import needs
from tests.support.docs import doc_block, replaced, run_shell
from tests.support.next_server import read_data, serving
from tests.support.programs import HOST, PROJECT, free_port, is_listening, wait_until

_MAIN_CF = """
compatibility_level = 3.6
queue_directory = {root}/queue
data_directory = {root}/data
maillog_file = {root}/log
maillog_file_prefixes = {root}
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
mynetworks = 127.0.0.2
alias_maps =
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
smtp_host_lookup = native
default_transport = discard
in_flow_delay = 0
virtual_mailbox_domains = example.org
virtual_mailbox_base = {root}/mail
virtual_mailbox_maps = inline:{{ office@example.org=office/, archive@example.org=archive.mbox }}
virtual_uid_maps = static:{user.pw_uid}
virtual_gid_maps = static:{user.pw_gid}
"""


@dataclass
class Postfix:
    root: Path
    port: int
    return_port: int

    @property
    def log(self):
        return (self.root / "log").read_text(errors="replace")

    def delivered(self):
        return sorted((self.root / "mail/office/new").glob("*"))

    def run(self, script):
        """Run shell commands that are written for the system's Postfix against this one."""
        script = script.replace("/etc/postfix", str(self.root / "etc"))
        script = script.replace("smtp/inet", f"{HOST}:{self.port}/inet")
        return run_shell(script, self.root, MAIL_CONFIG=str(self.root / "etc"))

    def connect_filter(self, position, filter_port):
        ports = {"10025": filter_port, "10026": self.return_port}
        ports["smtp/inet"] = f"{HOST}:{self.port}/inet"
        (self.root / "deploy/postfix").mkdir(parents=True)
        for file in (PROJECT / "deploy/postfix").iterdir():
            (self.root / "deploy/postfix" / file.name).write_text(replaced(file.read_text(), ports))
        self.run(doc_block(f"postfix {position}"))
        wait_until(lambda: is_listening(self.return_port))


@contextmanager
def running_postfix(*settings):
    needs.program("postfix")
    needs.root("to start Postfix")
    with needs.open_folder() as root:
        postfix = Postfix(root, free_port(), free_port())
        _lay_out(postfix, settings)
        try:
            postfix.run("postfix start")
            yield postfix
        finally:
            config = str(postfix.root / "etc")
            subprocess.run([needs.program("postfix"), "-c", config, "stop"], capture_output=True)
            wait_until(lambda: not is_listening(postfix.port))


def _lay_out(postfix, settings):
    root = postfix.root
    for folder, owner in {
        "etc": "root",
        "queue": "root",
        "data": "postfix",
        "mail": "nobody",
    }.items():
        (root / folder).mkdir(mode=0o755)
        shutil.chown(root / folder, owner)
    main = _MAIN_CF.format(root=root, user=pwd.getpwnam("nobody"))
    # Each name once: every process warns of a repeat, and postlogd can block on its own warning.
    lines = {line.partition("=")[0].strip(): line for line in (*main.splitlines(), *settings)}
    (root / "etc/main.cf").write_text("\n".join(lines.values()) + "\n")
    stock = Path("/usr/share/postfix/master.cf.dist").read_text()
    (root / "etc/master.cf").write_text(
        stock.replace("\nsmtp      inet", f"\n{HOST}:{postfix.port} inet")
    )
    postfix.run("postconf -F '*/*/chroot=n'")


def wiretap(port):
    """Passes connections on to `port`, and keeps each message that goes by under its sender."""

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            with socket.create_connection((HOST, port)) as onward, suppress(OSError):
                onward.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.pass_back, args=[onward], daemon=True).start()
                lines = self.pass_on(onward)
                for line in lines:
                    if line.upper().startswith(b"MAIL FROM:"):
                        sender = line.split(b"<")[1].split(b">")[0].decode()
                    elif line.upper() == b"DATA\r\n":
                        self.server.messages.append((sender, read_data(lines)))

        def pass_on(self, onward):
            for line in self.rfile:
                onward.sendall(line)
                yield line

        def pass_back(self, onward):
            with suppress(OSError):
                while block := onward.recv(65536):
                    self.request.sendall(block)

    return serving(Handler)
