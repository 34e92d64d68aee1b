"""The examples that a worker holds, their terms, and one profile's view of them."""
