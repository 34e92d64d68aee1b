"""Commands that score with the current models, and store nothing."""
