"""Photometric-stereo scenes."""
