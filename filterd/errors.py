class FilterdError(Exception):
    """A failure that the user can mend. Its text is one line: the cause, then what to do."""
