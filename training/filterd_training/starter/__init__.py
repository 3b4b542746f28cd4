"""Build the starter model from the public corpora: `python -m filterd_training.starter`."""
