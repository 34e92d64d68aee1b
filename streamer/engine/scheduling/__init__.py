"""Which job runs next and on which worker, and what becomes of its result."""
