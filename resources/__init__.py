"""Data files, installed as `tpsgui.resources`."""
