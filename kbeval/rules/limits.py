"""How large and how deep a rule base may be. Past these it is refused at once."""

MOST_BYTES = 32 * 2**20  # of a file and all that it includes; bounds time and memory
MOST_FILES = 1_000  # each keeps the set of those that it includes
MOST_MODULES = 100  # nested ones included; each is read anew, so they can double at each level
DEEPEST_INCLUDE = 50  # includes are read by recursion
DEEPEST = 100  # brackets, and operators inside operators; later stages recurse over them
MOST_TERMS = 10_000  # names and constants in one expression, which an engine must plan
LONGEST_WORD = 1_000  # characters in a name or a number; Python refuses far longer integers
MOST_PROBLEMS = 20  # reported in one run; more would scroll the first away
