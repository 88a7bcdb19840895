"""Training, shared by every network."""
