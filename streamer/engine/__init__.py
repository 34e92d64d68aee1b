"""Everything that the learner decides, with no I/O, clock or thread. Start at `engine.py`."""
