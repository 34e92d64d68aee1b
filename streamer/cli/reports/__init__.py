"""Commands that look back over a file or the feed."""
