"""Probabilities, and the threshold for a precision, from held-out scores."""
