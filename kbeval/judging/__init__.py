"""Runs the testers, shares out alpha and eliminates scenarios."""
