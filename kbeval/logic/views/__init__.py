"""The text of `solve`, `check` and `plan`. Computes nothing."""
