"""What follows from a run's statistics and the buyer's terms, as data. It holds no sentence."""
