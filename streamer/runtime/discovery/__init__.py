"""Keeping the subjects of the feed current."""
