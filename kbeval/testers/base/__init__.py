"""What a tester is, what it returns, and how one is found."""
