"""Messages on a socket, framed as in the Debug Adapter Protocol, and threads that read them."""

from __future__ import annotations

import json
import select
import signal
import socket
import threading
from typing import Any, Callable, Dict

Message = Dict[str, Any]


def encode(message: Message) -> bytes:
    """Half a surrogate pair, as in the name of a file that is not UTF-8, becomes `?`."""
    return json.dumps(message, ensure_ascii=False).encode(errors="replace")


class Channel:
    """Any thread may send, and one at a time may receive."""

    def __init__(self, peer: socket.socket) -> None:
        self.peer = peer
        self._sending = threading.RLock()
        peer.settimeout(None)

    def send(self, message: Message) -> None:
        body = encode(message)
        try:
            with self._sending:
                framed = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
                self.peer.sendall(framed, socket.MSG_NOSIGNAL)
        except OSError:
            return

    def is_readable(self, waits: bool = False) -> bool:
        poll = select.poll()
        poll.register(self.peer, select.POLLIN)
        return bool(poll.poll(None if waits else 0))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            part = self.peer.recv(size - len(data))
            if not part:
                raise EOFError
            data += part
        return data

    def receive(self) -> Message | None:
        """None at the end. It reads no further than the message, so `is_readable` stays true."""
        header = b""
        try:
            while not header.endswith(b"\r\n\r\n"):
                header += self._read(1)
            return json.loads(self._read(int(header.split()[1])))
        except (EOFError, OSError):
            return None


def start_thread(work: Callable[[], None]) -> None:
    """The thread takes none of the program's signals, and debugpy neither lists nor stops it."""
    thread = threading.Thread(target=work, name="igcdbg", daemon=True)
    vars(thread).update(pydev_do_not_trace=True, is_pydev_daemon_thread=True)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        thread.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
