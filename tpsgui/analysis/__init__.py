"""Statistics of a run's samples. They know nothing of what a buyer prefers."""
