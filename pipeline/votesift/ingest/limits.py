"""The limits on input, all far above real use, and the sizes that bound memory."""

from votesift.errors import InputError

MIB = 1 << 20

# BOINC's largest record has three fields of 64 KiB, and escaping makes one six times as long.
RECORD_BYTES = 4 * MIB
COLUMNS = 10_000
DOCUMENT_BYTES = 256 * MIB  # of JSON or a workbook, which are read whole

# Archives shrink about 20 times and vote tables less; a decompression bomb shrinks 1,000 times.
EXPANSION = 300
PARQUET_EXPANSION = 3_000  # it stores a long id once, however many votes have it
EXPANSION_FREE_BYTES = 64 * MIB

# A source fails if over half of its rows are unreadable, or over this share and this number.
UNREADABLE_SHARE = 0.1
UNREADABLE_ROWS = 5

HEAD_BYTES = MIB // 4  # what a format and a header are recognised by
BLOCK_BYTES = 16 * MIB
BATCH_ROWS = 500_000


def check_expansion(stored: int, expanded: int, limit: int = EXPANSION) -> None:
    if expanded > max(EXPANSION_FREE_BYTES, limit * stored):
        raise InputError(
            f"it expands to more than the limit of {limit:,} times its size, as no real log "
            "does. If you trust it, give it as uncompressed text."
        )


def oversized_record(place: str) -> InputError:
    return InputError(
        f"the record at {place} is longer than the limit of {RECORD_BYTES // MIB} MiB. Check the "
        "file for damage there; if results are really that long, give their checksums instead."
    )


def oversized_document() -> InputError:
    return InputError(
        f"it is read whole, and is larger than the limit of {DOCUMENT_BYTES // MIB} MiB for that. "
        "Export it as CSV."
    )
