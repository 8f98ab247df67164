"""Judge a recommender or ranker from its logs and from rules that say what you know."""
