"""Rule base to sets, faults and eliminations. Knows nothing of data."""
