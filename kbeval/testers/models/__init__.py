"""What the testers that fit models to a sample share."""
