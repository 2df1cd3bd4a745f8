/* The part of libiga's interface that is used here. Its own header does not compile as C. */
#ifndef EMULATOR_IGA_H
#define EMULATOR_IGA_H

#include <stddef.h>
#include <stdint.h>

enum {
    IGA_SUCCESS = 0,
    IGA_FORMAT_NUMERIC_LABELS = 1,
    IGA_FORMAT_HEX_FLOATS = 4,
};

struct iga_context_options {
    size_t size;
    uint32_t platform;
};

struct iga_disassemble_options {
    uint32_t size, format, reserved[2], decoder, base_offset;
};

int iga_context_create(const struct iga_context_options *options, void **context);
int iga_context_release(void *context);
/* The text belongs to the context, until the next call. */
int iga_context_disassemble_instruction(void *context,
                                        const struct iga_disassemble_options *options,
                                        const void *code, const char *(*label)(int32_t, void *),
                                        void *label_context, char **text);

#endif
