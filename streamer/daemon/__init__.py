"""The running service: the scorer, the learner and its workers."""
