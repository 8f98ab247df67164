"""How large and how deep a rule base may be. Past these it is refused at once."""

MOST_BYTES = 32 * 2**20  # of a file and all that it includes
MOST_FILES = 1_000
DEEPEST_INCLUDE = 50
DEEPEST = 100  # brackets, and operators inside operators
MOST_TERMS = 10_000  # names and constants in one expression over columns
LONGEST_WORD = 1_000  # characters in a name or a number
MOST_PROBLEMS = 20  # reported in one run
