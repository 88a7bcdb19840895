"""The public Python API: one function behind each command."""
