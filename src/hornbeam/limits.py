"""The sizes past which input is refused."""

MAX_ROWS = 2**31 - 64
MAX_COLUMNS = 100_000
MAX_CLASSES = 10_000
MAX_CATEGORIES = 2**22 - 1
MAX_DUMMY_CELLS = 2**30
MAX_CELL_LENGTH = 1_000_000  # characters
