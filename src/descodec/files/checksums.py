"""CRC32C, and the masked form of it that TFRecord files and LevelDB tables store."""

from fastcrc.crc32 import iscsi


def crc32c(data: bytes | bytearray | memoryview, previous: int = 0) -> int:
    """Returns the checksum of `data`, following on from bytes whose checksum was `previous`."""
    return iscsi(data, previous)


def mask(crc: int) -> int:
    """Rotates and offsets a checksum, so that data which holds checksums still sums well."""
    return (((crc >> 15) | ((crc & 0x7FFF) << 17)) + 0xA282EAD8) & 0xFFFFFFFF


def masked_crc32c(data: bytes | bytearray | memoryview) -> int:
    return mask(iscsi(data))
