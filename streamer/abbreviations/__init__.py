"""The glossary: learning it, editing it, expanding text with it. Values in, values out."""
