"""Libraries that only the lab and its recipes need."""

import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from filterd.errors import FilterdError


def require(purpose: str, *packages: str) -> None:
    """Say now, not after minutes of work, that a package is missing. This imports nothing."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise FilterdError(
            f"{purpose} needs {', '.join(missing)}. Run pip install 'filterd[lab]' to get it."
        )


def optional(purpose: str, module: str, without: Iterable[str] = ()) -> ModuleType:
    """`without` names packages that the module is not to bring in with it."""
    require(purpose, module.partition(".")[0])
    hidden = [package for package in without if package not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        return import_module(module)
    finally:
        for package in hidden:
            del sys.modules[package]
