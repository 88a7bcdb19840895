"""The methods, their catalogue, training and scoring."""
