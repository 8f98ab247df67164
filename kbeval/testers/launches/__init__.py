"""What the testers of launches share: designs that predict what would have happened."""
