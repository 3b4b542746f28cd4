"""Bytes to parts to visible text, and the X-Spam fields. No I/O happens here."""
