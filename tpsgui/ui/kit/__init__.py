"""Widgets, layouts and dialogs in the house style. They know nothing of races."""
