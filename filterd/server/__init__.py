"""The daemon: settings, workers, reload, metrics and logs."""
