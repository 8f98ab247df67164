"""Log to evidence, one file a tester."""
