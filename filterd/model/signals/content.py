"""The shape of the body, and what is attached."""

import re

from filterd.model.signals.clues import Clues, Rules

_LITTLE_TEXT = 200
_RISKY_ENDINGS = tuple(
    ".ace .bat .cab .cmd .docm .exe .hta .htm .html .img .iso .jar .lnk .one .pif .scr .shtml"
    " .vbs .wsf .xlsm".split()
)
_LEAST_DISGUISES = 5
_PLACEHOLDER = re.compile(r"[\[{%#]-?(?i:e-?mail|f?name|first_?name|domain|user)-?[\]}%#]")


def image_instead_of_text(clues: Clues) -> bool:
    """A picture and a link elsewhere, with hardly a word, leave a filter nothing to read."""
    message = clues.message
    return bool(message.images and clues.foreign_hosts) and len(message.text) < _LITTLE_TEXT


def risky_attachment(clues: Clues) -> bool:
    """An attachment is a program, a disk image or a web page."""
    return any(file.name.lower().endswith(_RISKY_ENDINGS) for file in clues.message.attachments)


def disguised_text(clues: Clues) -> bool:
    """Words are spelt with look-alike or invisible letters."""
    return clues.message.disguises >= _LEAST_DISGUISES


def attachment_instead_of_text(clues: Clues) -> bool:
    """All that it has to say is in an attachment."""
    return bool(clues.message.attachments) and len(clues.message.text) < 20


def template_unfilled(clues: Clues) -> bool:
    """A mail merge left its placeholder in the subject or the greeting."""
    return _PLACEHOLDER.search(f"{clues.subject} {clues.opening[:200]}") is not None


STRONG: Rules = image_instead_of_text, risky_attachment, disguised_text
WEAK: Rules = attachment_instead_of_text, template_unfilled
