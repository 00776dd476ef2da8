"""What one request may ask for, and how much the server takes on at once."""

TEXT_CHARACTERS = 100_000  # in all the texts of a request
TEXTS = 1000
ALTERNATIVES = 10
SENTENCE_CHARACTERS = 1000  # to align

HEAD_BYTES = 1_000_000  # some clients put the text in the query string
BODY_BYTES = 2_000_000
FILE_BYTES = 10_000_000
BODY_SECONDS = 120

REQUESTS = 128  # running or waiting
LONG_REQUESTS = 32  # of those, so that there is always room for short ones
SHORT_CHARACTERS = 1000
OPEN_FILES = 4  # since a parsed file takes far more memory than its upload

DOWNLOAD_SECONDS = 30 * 60
DOWNLOADS = 1000
DOWNLOAD_BYTES = 500_000_000  # in all
