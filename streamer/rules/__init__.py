"""Profiles of readable rules, and their induction by CN2. Pure: values in, values out."""
