"""The one active learner: from labels and commands to examples, profiles and the glossary."""
