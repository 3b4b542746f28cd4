"""Libraries that only the lab and its recipes need."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from filterd.errors import FilterdError


def require(purpose: str, *packages: str) -> None:
    """Say now, not after minutes of work, that a package is missing. This imports nothing."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise FilterdError(
            f"{purpose} needs {', '.join(missing)}. Install with: pip install 'filterd[lab]'"
        )


def optional(purpose: str, module: str) -> ModuleType:
    require(purpose, module.partition(".")[0])
    return import_module(module)
