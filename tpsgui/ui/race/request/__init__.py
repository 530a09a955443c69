"""Requests that are more than a prompt: pasting them, editing them, and typing tool results."""
