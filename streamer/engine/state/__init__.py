"""What the engine knows. Each part keeps its own kinds of records."""
