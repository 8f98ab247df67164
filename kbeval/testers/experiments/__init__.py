"""What the testers of arms and periods share."""
