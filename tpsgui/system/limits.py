"""Sizes past which tpsgui refuses at once."""

MB = 1 << 20

MAX_LANES = 16
MAX_STREAMS = 2048
MAX_PROMPT_BYTES = 16 * MB
MAX_EVENT_BYTES = 4 * MB
MAX_REPLY_BYTES = 64 * MB
MAX_PROMPT_FILE_BYTES = 64 * MB
"""Of a file that holds one request. A log is limited by its rows."""
MAX_ROW_BYTES = 64 * MB
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1000
MAX_WORKBOOK_BYTES = 512 * MB
MAX_WORKBOOK_CELLS = 5_000_000
MAX_TOKENS = 2_000_000
MAX_STEPS = 100
DEFAULT_STEPS = 10
MAX_IMAGES = 20
MAX_IMAGE_BYTES = 5 * MB
MAX_TOTAL_IMAGE_BYTES = 20 * MB
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
