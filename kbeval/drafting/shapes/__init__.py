"""Guesses how a raw export becomes rows: `rows where`, `unnest`, and a total of events."""
