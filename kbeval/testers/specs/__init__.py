"""What each shipped tester takes and gives, without importing its code."""
