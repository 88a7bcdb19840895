"""Outdoor relighting: a fixed view at any hour, from a few photos of one day."""
