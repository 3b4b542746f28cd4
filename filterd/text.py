"""Text for terminals and logs."""


def printable(text: str) -> str:
    """Escape what could break a line or drive a terminal: mail and file names hold anything."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
