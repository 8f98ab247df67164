"""Files and frames to a Log. Knows nothing of rules."""
