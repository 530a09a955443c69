"""The error that people are shown as it is."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and never holds a key."""
