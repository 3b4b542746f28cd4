"""Set filterd beside the filter that a mailbox already has, before any mail flows."""
