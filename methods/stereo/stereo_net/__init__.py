"""stereo-net: our learned photometric stereo."""
