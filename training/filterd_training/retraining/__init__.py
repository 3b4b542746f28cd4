"""Rebuild the model from the remembered folders and the labels, if that does no harm."""
