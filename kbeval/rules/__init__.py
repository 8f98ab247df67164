"""Text to rule base: parse, then resolve."""
