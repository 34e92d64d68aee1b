"""Commands that run, check and back up the daemon."""
