"""Files and frames to typed fields, and the planner that reads them. Knows nothing of rules."""
