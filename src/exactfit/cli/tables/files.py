"""The bytes of a file: unpacked, within the limits, and in no format that cannot be read."""

import re
import sys
from codecs import BOM_UTF8, BOM_UTF16
from importlib import import_module
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from exactfit.errors import InputError

MAX_BYTES = 4_000_000_000  # a place in the text has 32 bits
MAX_UNPACKED_BYTES = 1_000_000_000  # a tiny file can claim this much memory
ZIP = b"PK\x03\x04"

_PACKERS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY", "lzma": rb"\xfd7zXZ"}
_TABLES_IN_ZIP = re.compile(r"\.npy$|^xl/|^content\.xml$")
_UNSUPPORTED = {
    "a MATLAB 7.3 file (save -v7 writes one that is read)": rb"MATLAB 7\.3",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02\x05]",
    "an Arrow or Feather file": rb"ARROW1|FEA1",
    "an SQLite database": rb"SQLite format",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "an R data file": rb"RD[XA]\d\n|X\n\0\0",
    "a Stata, SPSS or SAS file": rb"<stata_dta>|\$FL[23]|\0{12}\xc2\xea",
    "a FITS file": rb"SIMPLE  =",
    "a Matrix Market file": rb"%%MatrixMarket",
    "a Zstandard, 7z, RAR or tar archive": rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|(?s:.{257})ustar",
    "a PDF or RTF document": rb"%PDF-|\{\\rtf",
    "a PNG, JPEG or GIF picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "an HTML or XML document": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)",
}


def content_of(path: str, source: str) -> bytes:
    if path != "-":
        check_size(Path(path).stat().st_size, MAX_BYTES, f"{source} has")
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    check_size(len(content), MAX_BYTES, f"{source} has")
    try:
        content = _unpacked(content, source)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each packer has its own
        raise InputError(f"{source} is a damaged archive or workbook: {error}") from None
    if content in (b"", BOM_UTF8, BOM_UTF16):
        raise InputError(f"{source} is empty")
    for kind, start in _UNSUPPORTED.items():
        if re.match(start, content):
            raise InputError(f"{source} is {kind}, which is not supported; save the table as CSV")
    return content


def check_size(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise InputError(f"{subject} more than the limit of {limit:,} bytes")


def _unpacked(content: bytes, source: str) -> bytes:
    for packer, start in _PACKERS.items():
        if re.match(start, content):
            with import_module(packer).open(BytesIO(content)) as stream:
                size = stream.seek(MAX_UNPACKED_BYTES + 1)  # measures, and keeps nothing
                check_size(size, MAX_UNPACKED_BYTES, f"{source} unpacks to")
                stream.seek(0)
                content = stream.read()
    if content.startswith(ZIP):
        members = ZipFile(BytesIO(content)).infolist()
        check_size(sum(m.file_size for m in members), MAX_UNPACKED_BYTES, f"{source} unpacks to")
        if not any(_TABLES_IN_ZIP.search(member.filename) for member in members):
            raise InputError(
                f"{source} is a zip archive or a Word document, which is not supported;"
                " take the table out of it"
            )
    return content
