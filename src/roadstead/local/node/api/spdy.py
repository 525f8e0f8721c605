"""The server's side of SPDY/3.1, as far as Kubernetes uses it: clients open streams, and there is no flow control."""

import asyncio
import struct
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web

from roadstead.local.node.api.channels import Channel

_SYN_STREAM, _SYN_REPLY, _RESET, _PING, _HEADERS = 1, 2, 3, 6, 8
_CONTROL, _VERSION, _LAST = 0x8000_0000, 3, 1

# The dictionary that the protocol prescribes for compressing headers.
_WORDS = (
    "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,accept-ranges,age,allow,"
    "authorization,cache-control,connection,content-base,content-encoding,content-language,content-length,"
    "content-location,content-md5,content-range,content-type,date,etag,expect,expires,from,host,if-match,"
    "if-modified-since,if-none-match,if-range,if-unmodified-since,last-modified,location,max-forwards,pragma,"
    "proxy-authenticate,proxy-authorization,range,referer,retry-after,server,te,trailer,transfer-encoding,upgrade,"
    "user-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,version,HTTP/1.1,url,public,set-cookie,"
    "keep-alive,origin"
)
_DICTIONARY = b"".join(len(each).to_bytes(4) + each.encode() for each in _WORDS.split(",")) + (
    b"100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505"
    b"203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unauthorized"
    b"403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented503 Service Unavailable"
    b"Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMT"
    b"chunked,text/html,image/png,image/jpg,image/gif,application/xml,application/xhtml+xml,text/plain,"
    b"text/javascript,publicprivatemax-age=gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0."
)


class Spdy:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.opened: asyncio.Queue[Channel] = asyncio.Queue()
        self._reader = reader
        self._writer = writer
        self._channels: dict[int, Channel] = {}
        self._inflater = zlib.decompressobj(zdict=_DICTIONARY)
        self._deflater = zlib.compressobj(zdict=_DICTIONARY)

    async def pump(self) -> None:
        """Until the client has gone, which raises `EOFError` or `OSError`."""
        while True:
            first, second = struct.unpack("!II", await self._reader.readexactly(8))
            body = await self._reader.readexactly(second & 0xFFFFFF)
            type = first & 0xFFFF if first & _CONTROL else None
            stream = first if type is None else int.from_bytes(body[:4])
            if type == _PING:
                self._control(_PING, body)
            elif type == _SYN_STREAM:
                self._accept(stream, _headers(self._inflater.decompress(body[10:])))
            elif type == _HEADERS:
                self._inflater.decompress(body[4:])  # Later headers may refer to these.
            elif type is None and body and stream in self._channels:
                await self._channels[stream].deliver(body)
            ends = type == _RESET or (type in (None, _SYN_STREAM, _HEADERS) and second >> 24 & _LAST)
            if ends and stream in self._channels:
                await self._channels.pop(stream).deliver(b"")

    def _accept(self, stream: int, headers: dict[str, str]) -> None:
        none = self._deflater.compress(bytes(4)) + self._deflater.flush(zlib.Z_SYNC_FLUSH)
        self._control(_SYN_REPLY, stream.to_bytes(4) + none)
        self._channels[stream] = Channel(partial(self._send, stream), headers)
        self.opened.put_nowait(self._channels[stream])

    def _control(self, type: int, body: bytes) -> None:
        self._writer.write(struct.pack("!II", _CONTROL | _VERSION << 16 | type, len(body)) + body)

    async def _send(self, stream: int, data: bytes) -> None:
        self._writer.write(struct.pack("!II", stream, len(data) or _LAST << 24) + data)
        await self._writer.drain()


def _headers(block: bytes) -> dict[str, str]:
    texts, at = [], 4
    while at < len(block):
        end = at + 4 + int.from_bytes(block[at : at + 4])
        texts.append(block[at + 4 : end].decode(errors="replace"))
        at = end
    return dict(zip(texts[::2], texts[1::2], strict=False))


@asynccontextmanager
async def upgraded(request: web.Request, protocol: str) -> AsyncIterator[Spdy]:
    """Take the connection over from aiohttp, which knows only WebSockets. It is closed afterwards."""
    offered = ",".join(request.headers.getall("X-Stream-Protocol-Version", ())).replace(" ", "").split(",")
    if request.headers.get("Upgrade") != "SPDY/3.1" or protocol not in offered or not request.transport:
        raise web.HTTPBadRequest(text=f"This needs a WebSocket, or SPDY/3.1 with {protocol}.")
    transport, reader = request.transport, asyncio.StreamReader()
    former, streams = transport.get_protocol(), asyncio.StreamReaderProtocol(reader)
    transport.set_protocol(streams)
    streams.connection_made(transport)
    writer = asyncio.StreamWriter(transport, streams, reader, asyncio.get_running_loop())
    head = f"Connection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: {protocol}"
    writer.write(f"HTTP/1.1 101 Switching Protocols\r\n{head}\r\n\r\n".encode())
    try:
        yield Spdy(reader, writer)
    finally:
        writer.close()
        former.connection_lost(None)
