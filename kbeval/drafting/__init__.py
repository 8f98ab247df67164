"""Drafts a `.kb` file from a log."""
