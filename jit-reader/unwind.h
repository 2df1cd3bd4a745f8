/* Unwinds the GPU frames that the stub presents as host-frame.h describes. */
#ifndef JIT_READER_UNWIND_H
#define JIT_READER_UNWIND_H

#include <gdb/jit-reader.h>

/* Declines host frames, and a kernel's own frame, which the repaired ELF marks as the outermost. */
enum gdb_status unwind_frame(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb);
struct gdb_frame_id unwind_frame_id(struct gdb_reader_funcs *self,
                                    struct gdb_unwind_callbacks *gdb);

#endif
