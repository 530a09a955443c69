"""The measuring process, the only place that reads a reply's stream, and its client."""
