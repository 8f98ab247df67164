"""The text of `solve` and `check`. Computes nothing."""
