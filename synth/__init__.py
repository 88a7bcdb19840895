"""Scene recipes, the renderers and the data-set runner."""
