"""Every figure of docs/performance.md, with the peers measured in the same run."""
