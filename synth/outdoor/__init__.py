"""Outdoor days: one fixed view under the sun and the sky, hour by hour."""
