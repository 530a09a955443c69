"""The simulated provider: a real HTTP server on loopback."""
