"""The shipped rule bases."""
