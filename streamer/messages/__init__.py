"""The messages that users send and receive, read from bytes and from files."""
