# What the OpenCL device, inside the user's program, shares with the server.
noinst_LIBRARIES += libprotocol.a
libprotocol_a_SOURCES = \
	runtime/gpu.c runtime/gpu.h \
	runtime/protocol.c runtime/protocol.h

noinst_LIBRARIES += libruntime.a
libruntime_a_SOURCES = \
	runtime/client.c runtime/client.h \
	runtime/environment.c runtime/environment.h \
	runtime/heap.c runtime/heap.h \
	runtime/keeper.c runtime/keeper.h \
	runtime/launch.c runtime/launch.h \
	runtime/module.c runtime/module.h \
	runtime/payload.c runtime/payload.h \
	runtime/printf.c runtime/printf.h \
	runtime/ranges.c runtime/ranges.h \
	runtime/schedule.c \
	runtime/server.c runtime/server.h
