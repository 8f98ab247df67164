"""Results to text and HTML. Computes nothing."""
