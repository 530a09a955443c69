"""Who can be raced: presets, saved endpoints, keys and model lists."""
