"""Helpers that need bpy."""
