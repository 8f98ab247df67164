"""Nested values as columns, lists as rows, and the rows that a filter chooses."""
