"""CN2's search for rules, and the choice among what it finds."""
