"""Photometric stereo: shape and material from photos under several lights."""
