"""docs/quickstart.md and the install scripts, on a throwaway copy of this host."""

import re
import shlex

from tests.support import needs
from tests.support.docs import doc_block, run_shell
from tests.support.mail import SPAM
from tests.support.programs import PROJECT, SAMPLES, SCRIPTS

_USE_IT = """
import imaplib, smtplib, time
from pathlib import Path

with smtplib.SMTP("127.0.0.1", 25, "client.test") as client:
    client.sendmail("a@example.net", "ann@example.org", "Subject: Proofs\\n\\nShall we meet?\\n")
while b"Shall we meet?" not in Path("/var/mail/ann").read_bytes():
    time.sleep(0.1)
with imaplib.IMAP4("127.0.0.1") as imap:
    imap.login("ann", "test-password")
    last = imap.select()[1][0].decode()
    print(imap.fetch(last, "(BODY[HEADER])")[1][0][1].decode())
    assert imap.copy(last, "Junk")[0] == "OK"
"""
_SEND_SPAM = f"""
import smtplib, time
from pathlib import Path

with smtplib.SMTP("127.0.0.1", 25, "client.test") as client:
    client.sendmail("a@example.net", "ann+shop@example.org", {SPAM!r})
while b"GTUBE" not in Path("/home/ann/mail/Junk").read_bytes():
    time.sleep(0.1)
"""


def test_a_stock_host_gets_tags_a_model_and_learning_in_ten_commands(tmp_path):
    needs.root("to make namespaces")
    for program in ("postfix", "dovecot", "sievec", "systemd-sysusers", "setpriv", "ip"):
        needs.program(program)
    commands = doc_block("quick start").splitlines()
    assert len(commands) <= 10
    # The first three need the network. tests/test_install.py runs the venv and pip.
    assert commands[2].endswith("pip install .")
    steps = [
        *commands[3:],
        f"timeout 120 python3 -c {shlex.quote(_USE_IT)}",
        "grep 'report from' /run/filterd.log",
        *doc_block("quick start junk").splitlines()[1:],
        f"timeout 120 python3 -c {shlex.quote(_SEND_SPAM)}",
        "systemctl start filterd-sweep; systemctl start filterd-retrain",
        "deploy/systemd/install.sh; deploy/dovecot/install.sh",
        doc_block("doctor"),
    ]
    host = ["unshare", "--mount", "--net", "--pid", "--kill-child", "--mount-proc"]
    host += ["tests/support/stock_host.sh", tmp_path, SCRIPTS.parent, SAMPLES, "\n".join(steps)]
    output = run_shell(f"unset FILTERD_STATE; {shlex.join(map(str, host))}", PROJECT)
    model = re.search(r"^ok +model +(\w+) \(", output, re.MULTILINE)[1]
    assert re.search(rf"X-Spam-Status: No, .* model={model}", output)
    assert f'report from "ann": recorded as spam; model {model} delivered it as ham' in output
