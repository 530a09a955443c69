"""Race LLM providers side by side, and measure their speed correctly."""

__version__ = "0.1.0"
