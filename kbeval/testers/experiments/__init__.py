"""Comparisons between arms and periods, and the checks of their assumptions."""
