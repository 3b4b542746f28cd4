"""Self-contained HTML reports: no script, and nothing is fetched."""
