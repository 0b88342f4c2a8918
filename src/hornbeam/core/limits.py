"""The sizes past which input is refused."""

MAX_ROWS = 1_000_000_000
MAX_COLUMNS = 100_000
MAX_CLASSES = 10_000
MAX_CATEGORIES = 2**22 - 1
MAX_DUMMY_CELLS = 2**30
MAX_CELL_LENGTH = 1_000_000  # characters
MAX_MODEL_BYTES = 8 * 2**30  # unpacked
MAX_MODEL_HEADER_BYTES = 256 * 2**20
MAX_STEP_FEATURES = 4_000_000  # a model's steps times its features
MAX_LINE_BYTES = 2**25
MAX_WORKBOOK_BYTES = 2**31  # unpacked
MAX_WORKBOOK_CELLS = 200_000_000  # of one sheet, up to its last row and column
MAX_SPARSE_CELLS = 2_000_000  # of a sheet, or of records, where nearly all cells are empty
MAX_ABSENT_KEYS = 200_000_000  # cells that records leave to be filled in as missing
MAX_REQUEST_BYTES = 8 * 2**20
MAX_REQUEST_SECONDS = 30  # for a body to arrive
MAX_REQUESTS_AT_ONCE = 128  # of one kind
MAX_REQUEST_RECORDS = 100_000
MAX_REQUEST_CELLS = 5_000_000  # records times (features + classes)
MAX_EXPLAINED_RECORDS = 100
MAX_SQL_COLUMNS = 1600  # values that one stage of a query holds; PostgreSQL's limit
MAX_SQL_NESTING = 13  # CASE within CASE; SQLite's parser follows no more
MAX_SQL_NODES = 500_000
MAX_ONNX_BYTES = 2**31 - 2**27  # a protocol buffer holds 2 GiB
MAX_SWEEP_VALUES = 1_000
MAX_TARGET = 1e100  # the size of a number to predict; sums of its squares must stay finite
