"""How much of a message is read. Past a limit, what was read is scored and all is relayed."""

from msgspec import Struct

MAX_SCANNED_BYTES = 2 * 1024 * 1024
MAX_HEADER_BYTES = 256 * 1024
MAX_FIELD_BYTES = 4096
MAX_MIME_PARTS = 2000
MAX_MIME_DEPTH = 100
MAX_HTML_TAGS = 20_000
MAX_HTML_ELEMENTS = 60_000
# A little less than the 512 levels at which the parser, like a browser, stops nesting.
MAX_HTML_DEPTH = 500
MAX_STYLE_CHARACTERS = 512 * 1024
MAX_TEXT_CHARACTERS = 32 * 1024
MAX_LINKS = 200


class Budget(Struct):
    """What is left for all the HTML of one message. Past it, text counts as seen."""

    links: int = MAX_LINKS
    tags: int = MAX_HTML_TAGS
    elements: int = MAX_HTML_ELEMENTS
    style: int = MAX_STYLE_CHARACTERS
