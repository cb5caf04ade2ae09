"""A game in words and in pictures."""
