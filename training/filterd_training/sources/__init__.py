"""Where training mail comes from, and a bounded sample of it."""
