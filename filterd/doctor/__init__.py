"""The checks of `filterd doctor`. None changes a file or delivers a message."""
