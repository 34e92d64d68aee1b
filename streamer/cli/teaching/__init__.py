"""Commands that give labels, groups and abbreviations."""
