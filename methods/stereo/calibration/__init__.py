"""Lights measured from targets: mirror balls, a matte ball and a matte card."""
