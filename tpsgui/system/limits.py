"""Sizes past which tpsgui refuses at once."""

MB = 1 << 20

MAX_LANES = 16
MAX_STREAMS = 2048
MAX_PROMPT_BYTES = 16 * MB
MAX_EVENT_BYTES = 4 * MB
MAX_REPLY_BYTES = 64 * MB
MAX_PROMPT_FILE_BYTES = 64 * MB
MAX_STEPS = 100
DEFAULT_STEPS = 10
MAX_IMAGES = 20
MAX_IMAGE_BYTES = 5 * MB
MAX_TOTAL_IMAGE_BYTES = 20 * MB
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
