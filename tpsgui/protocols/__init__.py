"""One module for each wire protocol: it builds requests and turns bytes into events."""
