"""Attention by slot, from each source that a log offers, and what another order would bring."""
