"""What the ranker's training and its benchmark share."""
