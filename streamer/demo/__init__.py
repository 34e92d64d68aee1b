"""A small model-written feed, and the loop that plays it to a daemon."""
