"""Cuts benchmarks short. They would run for hours, and time only the emulator."""

from __future__ import annotations

import time
from typing import Any, Sequence

import triton

from ..wrapping import wrap
from . import limits, say, say_once, versions

# The most elements that a tensor may have in a report's first point.
SIZE_LIMIT = 2**20


def _time_once(
    function: Any,
    warmup: Any = None,
    rep: Any = None,
    grad_to_none: Any = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **_: Any,
) -> Any:
    say_once("do_bench calls its function once, and its times say nothing about a GPU")
    for tensor in grad_to_none or ():
        tensor.grad = None
    start = time.perf_counter()
    function()
    milliseconds = 1000 * (time.perf_counter() - start)
    if quantiles is not None:
        return [milliseconds] * len(quantiles) if len(quantiles) != 1 else milliseconds
    return [milliseconds] if return_mode == "all" else milliseconds


def _do_bench(do_bench: Any, fn: Any, *arguments: Any, **keywords: Any) -> Any:
    return (_time_once if versions.is_emulating() else do_bench)(fn, *arguments, **keywords)


def _run_first_point(function: Any, benchmark: Any, keywords: dict[str, Any]) -> None:
    title = f"benchmark {benchmark.plot_name or function.__name__}"
    limits.current.size = SIZE_LIMIT
    try:
        for first in list(benchmark.x_vals)[:1]:
            values = first if isinstance(first, (list, tuple)) else [first] * len(benchmark.x_names)
            point = dict(zip(benchmark.x_names, values))
            for line in benchmark.line_vals:
                function(**point, **{benchmark.line_arg: line}, **benchmark.args, **keywords)
        say(f"{title} ran only its first point, and makes no table or plot")
    except limits.TooLarge:
        say(f"{title} is skipped: its first point has a tensor of over {SIZE_LIMIT:,} elements")
    finally:
        limits.current.size = None


def _report(run: Any, mark: Any, *arguments: Any, **keywords: Any) -> Any:
    if not versions.is_emulating():
        return run(mark, *arguments, **keywords)
    keywords.update(zip(("show_plots", "print_data", "save_path", "return_df"), arguments))
    wants_tables = keywords.get("return_df")
    for own in "show_plots", "print_data", "save_path", "return_df", "diff_col", "save_precision":
        keywords.pop(own, None)
    is_single = isinstance(mark.benchmarks, triton.testing.Benchmark)
    benchmarks = [mark.benchmarks] if is_single else mark.benchmarks
    for benchmark in benchmarks:
        _run_first_point(mark.fn, benchmark, keywords)
    if not wants_tables:
        return None
    table = __import__("pandas").DataFrame
    tables = [table(columns=[*each.x_names, *each.line_names]) for each in benchmarks]
    return tables[0] if is_single else tables


def install() -> None:
    wrap(triton.testing, "do_bench", _do_bench)
    wrap(triton.testing.Mark, "run", _report)
