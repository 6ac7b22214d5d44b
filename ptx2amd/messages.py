"""Plain values across a pipe, between our own processes."""

from typing import IO, Any

import msgpack


def send(stream: IO[bytes], message: Any) -> None:
    content = msgpack.packb(message, unicode_errors="surrogateescape")
    stream.write(len(content).to_bytes(8, "little") + content)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """The next message, with tuples for lists. Raises EOFError if the other end has gone."""
    size = int.from_bytes(stream.read(8), "little")
    content = stream.read(size)
    if not size or len(content) < size:
        raise EOFError
    return msgpack.unpackb(content, use_list=False, strict_map_key=False, unicode_errors="surrogateescape")
