"""Files and frames as tables of raw columns."""
