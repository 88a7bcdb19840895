"""The unshade command."""
