"""Ways in for mail: thin adapters round `filter_all`."""
