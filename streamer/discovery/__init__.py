"""The subjects of a set of documents, and which of them are emerging."""
