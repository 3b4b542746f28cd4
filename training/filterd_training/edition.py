"""A name for the running code, so that nothing that other code worked out is taken for its own."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import filterd

# They have a say in what a message's text is.
_LIBRARIES = "turbohtml", "webcolors", "webencodings", "confusable_homoglyphs"


@cache
def edition() -> str:
    found = hashlib.sha256(repr(sys.version_info[:2]).encode())
    for package in (Path(filterd.__file__).parent, Path(__file__).parent):
        for path in sorted(package.rglob("*.py")):
            found.update(path.read_bytes())
    found.update(" ".join(map(version, _LIBRARIES)).encode())
    return found.hexdigest()[:16]
