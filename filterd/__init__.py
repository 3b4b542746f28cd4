"""A spam filter for mail servers. docs/api.md describes what is exported here."""

from importlib import import_module
from typing import TYPE_CHECKING

from filterd.errors import FilterdError

if TYPE_CHECKING:
    from filterd.model.file import load_model
    from filterd.model.scoring import Model
    from filterd.model.verdict import Verdict

__version__ = "0.1.0"
__all__ = ["FilterdError", "Model", "Verdict", "load_model"]

_HOMES = {"load_model": "file", "Model": "scoring", "Verdict": "verdict"}


def __getattr__(name: str) -> object:
    # On first use only: commands that score nothing must not wait for numpy.
    if name not in _HOMES:
        raise AttributeError(f"module 'filterd' has no attribute {name!r}")
    return getattr(import_module(f"filterd.model.{_HOMES[name]}"), name)
