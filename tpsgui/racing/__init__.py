"""A race as it stands at one instant: its lanes' states, standings and replay."""
