"""The window that answers "Why is it slow?"."""
