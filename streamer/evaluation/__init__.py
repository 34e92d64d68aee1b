"""How well profiles do on labelled documents, in figures and in pictures."""
