"""Fair offline comparison of recommenders."""
