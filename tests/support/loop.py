"""Dovecot set up by the commands of docs/dovecot.md, and what a mail program does with it."""

import grp
import pwd
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support import needs
from tests.support.docs import doc_block, replaced, run_shell
from tests.support.dovecot import running_dovecot
from tests.support.programs import PROJECT

# The tests add no group to the system. The mail user is not in this one, but for Dovecot's grant.
GROUP = "mail"
_LIST_IMPORTS = """import sys, filterd.commands.main, filterd.commands.learn
for name, module in list(sys.modules.items()):
    if name.isidentifier() and name not in sys.stdlib_module_names and module.__spec__:
        print(*module.__spec__.submodule_search_locations or [module.__file__], sep="\\n")"""


@contextmanager
def reporting_dovecot(settings=""):
    """Yield it, and filterd's settings file for it."""
    needs.root("to start Dovecot")
    with needs.open_folder() as root:
        own = pwd.getpwnam("root")
        places = {
            "/etc/dovecot": root / "etc",
            "/var/spool/filterd": root / "spool",
            "/opt/filterd/bin": _install_for_all(root / "library"),
            "-o filterd": f"-o {own.pw_name}",
            "-g filterd ": f"-g {grp.getgrgid(own.pw_gid).gr_name} ",
            "-g filterd-learn": f"-g {GROUP}",
            "= filterd-learn": f"= {GROUP}",
            '= "filterd-learn"': f'= "{GROUP}"',
        }
        shutil.copytree(PROJECT / "deploy/dovecot", root / "deploy/dovecot")
        for file in (root / "deploy/dovecot").iterdir():
            file.write_text(replaced(file.read_text(), places))
        (root / "etc/conf.d").mkdir(parents=True)
        (root / "etc/dovecot.conf").write_text("ssl = no\n!include conf.d/*.conf\n")
        run_shell(replaced(doc_block("dovecot files"), places), root)
        (root / "filterd.toml").write_text(replaced(doc_block("dovecot settings"), places))
        with running_dovecot(f"!include {root}/etc/conf.d/95-filterd.conf\n{settings}") as dovecot:
            yield dovecot, root / "filterd.toml"
            errors = [line for line in dovecot.log.splitlines() if "Error" in line]
            assert all("The report waits in" in line for line in errors), errors


def _install_for_all(folder):
    """Copy `filterd` and what `learn` imports: the mail user may be shut out of the checkout."""
    folder.mkdir()
    paths = subprocess.check_output([sys.executable, "-c", _LIST_IMPORTS], text=True).splitlines()
    subprocess.run(["cp", "-rL", *paths, folder], check=True)
    shutil.copy(folder / "filterd/__main__.py", folder)
    (programs := folder / "programs").mkdir()
    python = Path(sys.executable).resolve()
    (programs / "filterd").write_text(f'#!/bin/sh\nexec {python} -S {folder} "$@"\n')
    (programs / "filterd").chmod(0o755)
    return programs


def act(client, folder, subject, *command):
    """Give a UID command, such as MOVE, for the messages whose subject holds some text."""
    assert client.select(folder)[0] == "OK"
    found = client.uid("SEARCH", "SUBJECT", f'"{subject}"')[1][0].decode().split()
    assert found, f"no {subject} in {folder}"
    assert client.uid(command[0], ",".join(found), *command[1:])[0] == "OK"


def read(client, folder, subject):
    act(client, folder, subject, "STORE", "+FLAGS", r"(\Seen)")
