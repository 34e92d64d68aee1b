"""Posting matches, surges and emerging subjects to the addresses in the settings."""
