"""Numbers and small phrases as text, for every layer that speaks to the user."""
