"""The program's side of `igcdbg dap`: it stops the host's Python, through debugpy.

debugger/dap/host.h has the messages.
"""

from __future__ import annotations

import os
import socket

from .agent import Agent
from .channel import Channel


def install(path: str) -> None:
    """Waits until the editor has set its breakpoints. The adapter serves one process at a time,
    and hangs up on any other."""
    peer = socket.socket(socket.AF_UNIX)
    # The folder's own path may be too long for a socket address.
    folder = os.open(os.path.dirname(path), os.O_PATH)
    try:
        peer.connect(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    finally:
        os.close(folder)
    adapter = Channel(peer)
    settings = adapter.receive()
    if settings:
        Agent(adapter, settings["arguments"]).start()
    else:
        peer.close()
