"""Speed, measured beside the peers in one run. docs/performance.md has the figures."""
