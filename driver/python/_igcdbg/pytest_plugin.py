"""Makes a report fail the test, or the fixture, that was running when its kernel was launched."""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import Any

from . import handover, hooks, reports
from .wrapping import wrap

# For `-p no:igcdbg`.
NAME = "igcdbg"


def _as_exception(text: str) -> Any:
    from _pytest._code import ExceptionInfo
    from _pytest.outcomes import Failed

    try:
        raise Failed(text, pytrace=False)
    except Failed:
        return ExceptionInfo.from_current()


def _finish_launches(call: Any) -> None:
    """pytest-timeout's alarm may come meanwhile. Raised from a hook, it would end the session."""
    from _pytest._code import ExceptionInfo
    from _pytest.outcomes import Failed

    try:
        handover.finish()
    except (Exception, Failed):
        call.excinfo = call.excinfo or ExceptionInfo.from_current()


def _attach(result: Any, text: str) -> None:
    """Where it can be, it is part of the failure, which JUnit files have too."""
    if hasattr(result.longrepr, "addsection"):
        result.longrepr.addsection(NAME, text)
    else:
        result.sections.append((NAME, text))


def _summarise(result: Any, text: str) -> None:
    """The line for the short summary, which would be missing or would name this file."""
    if not hasattr(result.longrepr, "chain"):
        return
    with hooks.Contained():
        from _pytest._code.code import ReprFileLocation

        path, index, _ = result.location
        crash = ReprFileLocation(path, (index or 0) + 1, text.splitlines()[0])
        # xdist sends the chain.
        result.longrepr.chain = [(result.longrepr.reprtraceback, crash, None)]
        result.longrepr.reprcrash = crash


def _make_plugin() -> object:
    from _pytest.config import hookimpl
    from _pytest.outcomes import Skipped

    mailbox = reports.Mailbox()

    class Plugin:
        # Not before the first test, so that it is not blamed for what importing a module does.
        # A plain hook would not be called if another plugin ran the test its own way.
        @hookimpl(hookwrapper=True)
        def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
            with hooks.Contained():
                mailbox.open()
            yield

        @hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
            found = []
            _finish_launches(call)
            with hooks.Contained():
                found = mailbox.take()
            mailbox.raised.clear()
            text = reports.describe(found)
            finding = next((report for report in found if report.is_finding), None)
            # As the test's own exception, it means to xfail and to other plugins what they expect.
            failure = None
            if finding and (call.excinfo is None or call.excinfo.errisinstance(Skipped)):
                failure = call.excinfo = _as_exception(text)
            outcome = yield
            if not found or outcome.excinfo:
                return
            result = outcome.get_result()
            is_expected = finding and result.skipped and hasattr(result, "wasxfail")
            # pytest shows failures only at its end, which it may not reach, and no expected ones.
            with hooks.Contained():
                mailbox.put_back(found, reports.UNSHOWN if is_expected else reports.PENDING)
                if finding:
                    mailbox.fail_the_run(finding)
            if is_expected:
                result.wasxfail = f"{result.wasxfail} [{text.splitlines()[0]}]".lstrip()
            elif finding and not result.failed:
                result.outcome, result.longrepr = "failed", text
            elif failure is not None and call.excinfo is failure:
                _summarise(result, text)
            else:
                _attach(result, text)

        def pytest_unconfigure(self) -> None:
            with hooks.Contained():
                mailbox.close()

    return Plugin()


def _get_config(original: Any, *arguments: Any, **keywords: Any) -> Any:
    config = original(*arguments, **keywords)
    with hooks.Contained():
        config.pluginmanager.register(_make_plugin(), NAME)
    return config


def install() -> None:
    """Every way to start pytest comes through `get_config`, whatever plugins it may load."""
    wrap(sys.modules["_pytest.config"], "get_config", _get_config)
