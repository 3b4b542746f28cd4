"""The stamp that carries a verdict to the mailbox, and the store of labels that come back."""
