"""Folders, Maildirs, mbox files and tables to messages. Nothing here changes a mailbox."""
