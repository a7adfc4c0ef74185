"""Runs on the controller, before slapd, and delays a client's searches by uid as a missing index would.

The delay for a client, in seconds, is in the file /run/ldap-delay/ADDRESS. Binds and other searches pass at once.
"""

import asyncio
import contextlib
from pathlib import Path

PORT = 3890
DELAYS = Path("/run/ldap-delay")
_UID_EQUALS = b"\x04\x03uid\x04"  # In BER: the attribute's name, then a value. A list of attributes looks the same.
_EQUALITY_MATCH = 0xA3


def _searches_by_uid(request: bytes) -> bool:
    found = request.find(_UID_EQUALS)
    return found >= 2 and request[found - 2] == _EQUALITY_MATCH


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: Path | None) -> None:
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            if delay and delay.exists() and _searches_by_uid(data):
                await asyncio.sleep(float(delay.read_text()))
            writer.write(data)
            await writer.drain()


async def _serve(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
    from_server, to_server = await asyncio.open_connection("127.0.0.1", 389)
    delay = DELAYS / to_client.get_extra_info("peername")[0]
    await asyncio.gather(_relay(from_client, to_server, delay), _relay(from_server, to_client, None))


async def _main() -> None:
    server = await asyncio.start_server(_serve, "0.0.0.0", PORT)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_main())
