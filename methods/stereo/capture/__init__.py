"""From a folder of photos, as people have them, to a sample."""
