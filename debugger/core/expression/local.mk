# Part of libdebugger.a. The fuzz target takes these alone, since they need no emulator.
EXPRESSION_SOURCES = \
	debugger/core/array-layout.c debugger/core/array-layout.h \
	debugger/core/expression/arithmetic.c debugger/core/expression/arithmetic.h \
	debugger/core/expression/assign.c debugger/core/expression/assign.h \
	debugger/core/expression/builtins.c \
	debugger/core/expression/c-check.c debugger/core/expression/c-check.h \
	debugger/core/expression/condition.c debugger/core/expression/condition.h \
	debugger/core/expression/dtype.c debugger/core/expression/dtype.h \
	debugger/core/expression/evaluate.c debugger/core/expression/evaluate.h \
	debugger/core/expression/expression.c debugger/core/expression/expression.h \
	debugger/core/expression/function.c debugger/core/expression/function.h \
	debugger/core/expression/math-module.c \
	debugger/core/expression/names.c debugger/core/expression/names.h \
	debugger/core/expression/ndarray.c debugger/core/expression/ndarray.h \
	debugger/core/expression/number.c debugger/core/expression/number.h \
	debugger/core/expression/number-text.c debugger/core/expression/number-text.h \
	debugger/core/expression/numpy-module.c \
	debugger/core/expression/numpy-shapes.c \
	debugger/core/expression/object.c debugger/core/expression/object.h \
	debugger/core/expression/operator.c debugger/core/expression/operator.h \
	debugger/core/expression/print.c debugger/core/expression/print.h \
	debugger/core/expression/pointer-block.c debugger/core/expression/pointer-block.h \
	debugger/core/expression/print-array.c \
	debugger/core/expression/query.c debugger/core/expression/query.h \
	debugger/core/expression/reduce.c debugger/core/expression/reduce.h \
	debugger/core/expression/result.c \
	debugger/core/expression/stored.c debugger/core/expression/stored.h \
	debugger/core/expression/subscript.c debugger/core/expression/subscript.h \
	debugger/core/expression/syntax.c debugger/core/expression/syntax.h \
	debugger/core/expression/term.h \
	debugger/core/expression/term-compile.c \
	debugger/core/expression/term-run.c \
	debugger/core/expression/token.c debugger/core/expression/token.h \
	debugger/core/expression/triton-module.c \
	debugger/core/expression/ufunc.c debugger/core/expression/ufunc.h \
	debugger/core/value-lanes.c debugger/core/value-lanes.h \
	debugger/core/value.c debugger/core/value.h

EXPRESSION_WORLD = tests/unit/expression-world.c tests/unit/expression-world.h
