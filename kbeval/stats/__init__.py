"""Statistics: arrays in, numbers out. Knows nothing of logs, rules or wording."""
