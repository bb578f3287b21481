"""Every limit on users' files, labels and settings. docs/limits.md lists them."""

MAX_CLASSES = 120
MAX_CHANNELS = 128
MAX_WINDOW_SAMPLES = 65_536
MAX_LABEL_BYTES = 100
MAX_TAUGHT_LABEL_BYTES = 31  # for a class that is taught on a board, which must store the label itself
MIN_RATE_HZ = 0.001
MAX_RATE_HZ = 100_000
MAX_MODEL_BYTES = 256 * 2**20
MAX_FILE_BYTES = 16 * 2**30
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_DOCUMENT_BYTES = 256 * 2**20  # for files that are read whole, such as JSON and spreadsheets
MAX_LINE_BYTES = 2**20
MAX_COLUMNS = 25_000
MAX_HORIZON = 1000
MAX_REGIMES = 30
MAX_PATTERN_STEPS = 1024
MIN_COUNTER_RATE_HZ = 5
MAX_MARKS = 100_000  # in one table
MAX_MARKS_BYTES = 32 * 2**20
