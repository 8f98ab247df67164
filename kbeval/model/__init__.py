"""The nouns that every layer shares. Standard library only."""
