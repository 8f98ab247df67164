"""Raw columns to numbers, flags, times and ids."""
