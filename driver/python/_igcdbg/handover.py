"""Takes what the device leaves for Python after a launch: see driver/host/handover.h."""

import _thread
import sys

from .hooks import Contained

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .reports import Mailbox

# By thread: the text of the KernelError that it is about to raise.
texts: "dict[int, str]" = {}
# While this is a list, what kernels print comes here and not to C's standard output.
output: "list[str] | None" = None
# Those that are open, innermost last, as when a notebook runs pytest.
mailboxes: "list[Mailbox]" = []
# One from each driver that has left commands running. It waits for them.
finishers: "list[Callable[[], object]]" = []
_finishes_at_exit = False


class KernelError(RuntimeError):
    """A launch was stopped, so its results are incomplete; or it had a fault, under `--raise`."""

    __module__ = "_igcdbg"

    def __init__(self, *arguments: object) -> None:
        text = str(arguments[0]) if arguments else texts.pop(_thread.get_ident(), "")
        super().__init__(mailboxes[-1].reword(text) if mailboxes else text)


def finish() -> None:
    """Waits for the launches that are under way, so that their reports have come."""
    for finisher in finishers:
        finisher()


def notify(error: "str | None" = None) -> None:
    """`error` is the text of the KernelError that the main thread is about to raise."""
    global _finishes_at_exit
    with Contained():
        if finishers and not _finishes_at_exit:
            import atexit

            # While the arrays and callbacks that commands use are still there.
            atexit.register(finish)
            _finishes_at_exit = True
        while output:
            sys.stdout.write(output.pop(0))
        if mailboxes:
            mailboxes[-1].raised += [error] if error else []
            mailboxes[-1].on_mail()
