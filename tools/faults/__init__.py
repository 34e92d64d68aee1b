"""Real daemons under real faults, and the audit of what they leave in the log."""
