"""Answers needs. Once a log is open, only this package queries it."""
