"""Each module here is the tester of its name. The packages hold what several of them share."""
