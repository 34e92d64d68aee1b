"""The formats of what the daemon keeps in its own topics."""
