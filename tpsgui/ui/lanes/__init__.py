"""The dialog that sets up a lane, for races and benchmarks alike."""
