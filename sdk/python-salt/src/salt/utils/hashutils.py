import base64
import hashlib

from .stringutils import to_bytes

Content = str | bytes


def base64_b64encode(instr: Content) -> str:
    return base64.b64encode(to_bytes(instr)).decode()


def base64_b64decode(instr: Content) -> Content:
    """Text if it is UTF-8."""
    decoded = base64.b64decode(instr)
    try:
        return decoded.decode()
    except UnicodeDecodeError:
        return decoded


def md5_digest(instr: Content) -> str:
    return hashlib.md5(to_bytes(instr)).hexdigest()


def sha1_digest(instr: Content) -> str:
    return hashlib.sha1(to_bytes(instr)).hexdigest()


def sha256_digest(instr: Content) -> str:
    return hashlib.sha256(to_bytes(instr)).hexdigest()


def sha512_digest(instr: Content) -> str:
    return hashlib.sha512(to_bytes(instr)).hexdigest()


def get_hash(path: str, form: str = "sha256", chunk_size: int = 0) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, form).hexdigest()
