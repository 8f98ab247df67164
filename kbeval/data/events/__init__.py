"""Totals of events for each row: `any`, `count`, `sum`, `min`, `max` and `distinct`."""
