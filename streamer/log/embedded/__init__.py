"""The log of one machine: a SQLite file in the data directory."""
