"""What the operator decides over and above the model: thresholds, actions and lists."""
