"""Helpers of nested_calls.py, in a file of their own."""

import triton
import triton.language as tl


@triton.jit
def fetch(pointer, offsets):
    return tl.load(pointer + offsets)  # @ fetch


@triton.jit
def add(left, right):
    return left + right  # @ add
