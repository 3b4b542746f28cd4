"""`filterd demo`: the real commands and the real proxy, on a sample mailbox."""
