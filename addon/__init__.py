"""The Blender interface."""
