"""The prompts that a benchmark sends."""
