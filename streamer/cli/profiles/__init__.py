"""`rules`: commands on profiles, their rules and their versions."""
