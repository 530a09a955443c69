"""What a benchmark will do, and in what order."""
