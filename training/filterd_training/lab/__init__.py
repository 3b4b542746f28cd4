"""Compare recipes and learners, fold the linear ones for the daemon, and export any."""
