"""A file's bytes in bounded blocks, whatever it was compressed with."""

import struct
import sys
import zipfile
import zlib
from collections.abc import Generator, Iterator
from compression import bz2, lzma, zstd
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO, Reader
from itertools import chain
from typing import IO, cast

lazy import fastexcel

from votesift.errors import InputError
from votesift.ingest import limits
from votesift.ingest.source import Source

_GZIP, _RAW_DEFLATE = 31, -15  # zlib's codes for the two containers
_PACKED_BYTES = 1 << 14  # read at a time; more would blur how much a file has expanded


class _StoredBytes:
    """A file as stored. It counts what is read, and shows its start even if it is a pipe."""

    def __init__(self, file: IO[bytes]) -> None:
        self.start = self._unread = file.read(10)
        self.count = 0
        self._file = file

    def read(self, size: int = limits.BLOCK_BYTES, /) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        data += self._file.read(size - len(data))
        self.count += len(data)
        return data


class Stream:
    """The uncompressed content of a file: `head` to recognise it by, then `blocks()` once."""

    def __init__(self, file: IO[bytes], size: int | None, threads: ExitStack) -> None:
        self.cut_off = False  # the compressed data stops short; known after the last block
        self.is_workbook = False  # then the content is its sheet, as CSV
        self._size, self._threads = size or 0, threads
        self._stored = _StoredBytes(file)
        self._pieces = self._uncompressed(file)
        self._expanded = 0
        self._first = self._take(limits.HEAD_BYTES)
        self.head = self._first[: limits.HEAD_BYTES]

    @property
    def bytes_read(self) -> int:
        """Of the file as stored."""
        return self._stored.count

    def blocks(self) -> Iterator[bytes]:
        """The content from its start, in at least one block."""
        rest = iter(lambda: self._take(limits.BLOCK_BYTES // 2), b"")
        return chain([self._first + self._take(limits.HEAD_BYTES)], self.ahead(rest))

    def ahead[Item](self, items: Iterator[Item]) -> Iterator[Item]:
        """`items`, each made on another thread while the one before is being used."""
        if len(self.head) < limits.HEAD_BYTES:  # a small file is not worth a thread
            yield from items
            return
        thread = self._threads.enter_context(ThreadPoolExecutor(1))
        making = thread.submit(next, items, None)
        while (item := making.result()) is not None:
            making = thread.submit(next, items, None)
            yield item

    def _take(self, size: int) -> bytes:
        """At least `size` bytes, or all that are left."""
        pieces, goal = [], self._expanded + size
        try:
            while self._expanded < goal and (piece := next(self._pieces, None)) is not None:
                pieces.append(piece)
                self._expanded += len(piece)
        except EOFError:
            self.cut_off = True
        except (
            OSError,
            zlib.error,
            lzma.LZMAError,
            zstd.ZstdError,
            zipfile.BadZipFile,
            struct.error,
        ) as error:
            raise InputError(f"it is damaged ({error}). Restore it from a backup.") from None
        # One block is enough to foresee the whole, so a bomb is refused before any is parsed.
        scale = self._size // self.bytes_read if self._expanded > limits.BLOCK_BYTES // 2 else 1
        limits.check_expansion(self.bytes_read * max(scale, 1), self._expanded * max(scale, 1))
        return b"".join(pieces)

    def _uncompressed(self, file: IO[bytes]) -> Iterator[bytes]:
        stored = self._stored
        if stored.start.startswith(b"\x1f\x8b"):
            yield from _inflate(stored, _GZIP)
        elif stored.start.startswith(b"PK\x03\x04"):
            yield from self._unzip(file)
        elif stored.start.startswith(b"\xfd7zXZ\0"):
            with lzma.LZMAFile(cast(IO[bytes], stored)) as unpacked:
                yield from _pieces(unpacked)
        elif stored.start.startswith(b"\x28\xb5\x2f\xfd"):
            with zstd.ZstdFile(cast(IO[bytes], stored)) as unpacked:
                yield from _pieces(unpacked)
        elif stored.start.startswith(b"BZh") and stored.start.endswith(b"1AY&SY"):
            with bz2.BZ2File(cast(IO[bytes], stored)) as unpacked:
                yield from _pieces(unpacked)
        else:
            yield from _pieces(stored)

    def _unzip(self, file: IO[bytes]) -> Iterator[bytes]:
        if file.seekable() and zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                self.is_workbook = "xl/workbook.xml" in archive.namelist()
                with _sheet(archive, file) if self.is_workbook else _only_member(archive) as member:
                    for piece in _pieces(member):
                        self._stored.count = file.tell()
                        yield piece
            return
        # A zip that is still being written has no directory yet, but its one member is readable.
        if file.seekable():
            file.seek(len(self._stored.start))
        self._stored.read(sum(struct.unpack("<26xHH", self._stored.read(30))))
        yield from _inflate(self._stored, _RAW_DEFLATE)


class ContainerError(InputError):
    """A file of files, which has to be unpacked."""


@contextmanager
def open_stream(source: Source) -> Iterator[Stream]:
    with ExitStack() as files:
        path = source.path or source.pipe
        file = files.enter_context(path.open("rb")) if path else sys.stdin.buffer
        yield Stream(file, source.size, files)


def plain_blocks(source: Source) -> Generator[bytes]:
    """A file's content, uncompressed. It ends early where the file is damaged."""
    with suppress(InputError), open_stream(source) as stream:
        yield stream.head
        blocks = stream.blocks()
        yield next(blocks)[len(stream.head) :]
        yield from blocks


def _pieces(file: Reader[bytes]) -> Iterator[bytes]:
    size = limits.HEAD_BYTES  # whoever wants only the head pays for no more
    while piece := file.read(size):
        yield piece
        size = limits.BLOCK_BYTES


def _inflate(stored: _StoredBytes, container: int) -> Iterator[bytes]:
    """Unlike the gzip module's `read`, this hands over every byte before a cut."""
    inflater, size = zlib.decompressobj(container), limits.HEAD_BYTES
    while True:
        packed = inflater.unconsumed_tail or inflater.unused_data or stored.read(_PACKED_BYTES)
        if inflater.eof:
            if not packed.strip(b"\0") or container == _RAW_DEFLATE:
                break
            inflater = zlib.decompressobj(container)  # gzip files may be joined end to end
        piece = inflater.decompress(packed, size)
        if not (packed or piece or inflater.eof):
            raise EOFError
        yield piece
        size = limits.BLOCK_BYTES
    if container == _RAW_DEFLATE:
        rest = packed + stored.read(limits.HEAD_BYTES)
        if b"PK\x03\x04" in rest:
            raise ContainerError("it is a zip of several files. Unpack it, and give the folder.")


def _sheet(archive: zipfile.ZipFile, file: IO[bytes]) -> IO[bytes]:
    if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
        raise limits.oversized_document()
    file.seek(0)
    try:
        book = fastexcel.read_excel(file.read())
        sheets = [book.load_sheet(it, header_row=None, dtypes="string") for it in book.sheet_names]
    except fastexcel.FastExcelError as error:
        raise InputError(f"it is a damaged workbook ({error}). Save it again.") from None
    filled = [sheet.to_polars() for sheet in sheets if sheet.height]
    if len(filled) > 1:
        raise ContainerError("it is a workbook of several sheets. Save that of the votes as CSV.")
    return BytesIO("".join(it.write_csv(include_header=False) for it in filled).encode())


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if name[-1:] != "/" and "__MACOSX" not in name]
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise ContainerError("it is an office document. Save the sheet of votes as CSV.")
    if len(names) != 1:
        raise ContainerError("it is a zip of several files. Unpack it, and give the folder.")
    member = archive.getinfo(names[0])
    limits.check_expansion(member.compress_size, member.file_size)
    try:
        return archive.open(member)
    except RuntimeError:
        raise ContainerError("it is an encrypted or unusual zip. Unpack it first.") from None
