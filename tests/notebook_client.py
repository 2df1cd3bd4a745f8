"""Runs the cells in a JSON list on a real Jupyter kernel, and prints what appears under each.

It interrupts the cell "spin()", once it has read a line. The kernel listens on sockets
in the present folder."""

import json
import sys

from jupyter_client.manager import KernelManager


def run_cell(text):
    request = client.execute(text, stop_on_error=False)
    if text == "spin()":
        input()
        manager.interrupt_kernel()
    outputs = []
    while True:
        message = client.get_iopub_msg(timeout=60)
        kind, content = message["msg_type"], message["content"]
        if message["parent_header"].get("msg_id") != request:
            continue
        if kind == "status" and content["execution_state"] == "idle":
            return outputs
        if kind == "error":
            outputs.append(["error", f"{content['ename']}: {content['evalue']}"])
        elif kind == "stream" and outputs and outputs[-1][0] == content["name"]:
            outputs[-1][1] += content["text"]
        elif kind == "stream":
            outputs.append([content["name"], content["text"]])


manager = KernelManager(transport="ipc", ip="kernel")
manager.start_kernel(extra_arguments=["--IPKernelApp.capture_fd_output=False"])
client = manager.client()
client.start_channels()
try:
    client.wait_for_ready(100)
    print(json.dumps([run_cell(text) for text in json.loads(sys.argv[1])]))
finally:
    client.stop_channels()
    manager.shutdown_kernel(now=True)
