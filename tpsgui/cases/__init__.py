"""Reading what to ask from what people have: curl commands, request bodies and prompt files."""
