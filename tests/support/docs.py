"""The code blocks of the docs. A comment above each names it: <!-- test: NAME -->."""

import os
import re
import subprocess

from tests.support.programs import PROJECT, SCRIPTS

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (test|untested): (.+) -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


def doc_block(name):
    blocks = [block for page in PAGES for block in BLOCK.findall(page.read_text())]
    [code] = [code for _kind, found, _language, code in blocks if found == name]
    return code


def replaced(text, replacements):
    pattern = "|".join(map(re.escape, replacements))
    return re.sub(pattern, lambda found: str(replacements[found[0]]), text) if pattern else text


def shell_environment(**variables):
    return os.environ | {"PATH": f"{SCRIPTS}:{os.environ['PATH']}:/usr/sbin"} | variables


def run_shell(script, folder, **variables):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=shell_environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
