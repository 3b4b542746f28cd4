"""Text to features to a score and a verdict, and the model file."""
