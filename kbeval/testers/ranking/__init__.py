"""The testers behind `ranking`, and the model of shown lists that they share."""
