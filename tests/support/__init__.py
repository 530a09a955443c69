"""Servers, streams and made-up timelines that tests share."""
