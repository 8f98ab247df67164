"""The model of served lists that the testers of `ranking` share."""
