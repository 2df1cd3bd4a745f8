#include "debugger/gdb/host-program.h"

#include <dwarf.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "debugger/core/expression/dtype.h"
#include "debugger/remote/addresses.h"
#include "dwarf/write/die-writer.h"
#include "dwarf/write/elf-writer.h"
#include "dwarf/write/host-dwarf.h"
#include "runtime/launch.h"

enum {
    TYPE_INDEX,
    TYPE_ID,
    TYPE_CHARACTER,
    TYPE_TEXT
};
enum {
    SECTION_CODE,
    SECTION_DATA
};

static void write_base_type(struct die_writer *dies, size_t label, const char *name, size_t size,
                            unsigned encoding)
{
    die_open(dies, DW_TAG_base_type);
    die_set_label(dies, label);
    die_add_string(dies, DW_AT_name, name);
    die_add_unsigned(dies, DW_AT_byte_size, size);
    die_add_unsigned(dies, DW_AT_encoding, encoding);
    die_close(dies);
}

static void write_typedef(struct die_writer *dies, const char *name, size_t type)
{
    char prefixed[64];
    snprintf(prefixed, sizeof prefixed, HOST_TYPE_PREFIX "%s", name);
    die_open(dies, DW_TAG_typedef);
    die_add_string(dies, DW_AT_name, prefixed);
    die_add_reference(dies, DW_AT_type, type);
    die_close(dies);
}

static void write_bool_type(struct die_writer *dies, size_t label)
{
    die_open(dies, DW_TAG_enumeration_type);
    die_set_label(dies, label);
    die_add_unsigned(dies, DW_AT_byte_size, 1);
    for (unsigned value = 0; value < 2; value++) {
        die_open(dies, DW_TAG_enumerator);
        die_add_string(dies, DW_AT_name, value ? "True" : "False");
        die_add_unsigned(dies, DW_AT_const_value, value);
        die_close(dies);
    }
    die_close(dies);
}

static void write_text_type(struct die_writer *dies)
{
    static const uint8_t length[] = {DW_OP_push_object_address, DW_OP_lit0 + HOST_TEXT_HEADER,
                                     DW_OP_minus, DW_OP_deref};
    write_base_type(dies, TYPE_CHARACTER, "char", 1, DW_ATE_signed_char);
    die_open(dies, DW_TAG_array_type);
    die_set_label(dies, TYPE_TEXT);
    die_add_reference(dies, DW_AT_type, TYPE_CHARACTER);
    die_open(dies, DW_TAG_subrange_type);
    die_add_expression(dies, DW_AT_count,
                       &(struct buffer){.data = (uint8_t *)length, .size = sizeof length});
    die_close(dies);
    die_close(dies);
    write_typedef(dies, "text", TYPE_TEXT);
}

static void write_python_types(struct die_writer *dies)
{
    write_text_type(dies);
    for (enum dtype dtype = 0; !dtype_is_python(dtype); dtype++) {
        const struct dtype_info *info = &dtypes[dtype];
        size_t label = TYPE_TEXT + 1 + dtype;
        /* GDB tells the two floating-point formats of 16 bits apart by this name. */
        const char *name = dtype == DTYPE_BFLOAT16 ? "__bf16" : NULL;
        if (info->kind == KIND_BOOL)
            write_bool_type(dies, label);
        else
            write_base_type(dies, label, name, info->size,
                            info->kind == KIND_COMPLEX ? DW_ATE_complex_float
                            : info->kind == KIND_FLOAT ? DW_ATE_float
                            : info->is_signed          ? DW_ATE_signed
                                                       : DW_ATE_unsigned);
        write_typedef(dies, info->name, label);
    }
}

static void write_types(struct die_writer *dies)
{
    static const char *const dimensions[] = {"x", "y", "z"};
    write_python_types(dies);
    write_base_type(dies, TYPE_INDEX, "long", sizeof(int64_t), DW_ATE_signed);
    die_open(dies, DW_TAG_structure_type);
    die_set_label(dies, TYPE_ID);
    die_add_unsigned(dies, DW_AT_byte_size, COUNT_OF(dimensions) * sizeof(int64_t));
    for (size_t i = 0; i < COUNT_OF(dimensions); i++) {
        die_open(dies, DW_TAG_member);
        die_add_string(dies, DW_AT_name, dimensions[i]);
        die_add_reference(dies, DW_AT_type, TYPE_INDEX);
        die_add_unsigned(dies, DW_AT_data_member_location, i * sizeof(int64_t));
        die_close(dies);
    }
    die_close(dies);
}

static void write_variable(struct die_writer *dies, const char *name, size_t type, size_t offset)
{
    SCOPED(buffer) location = {0};
    buffer_uint(&location, DW_OP_addr, 1);
    buffer_uint(&location, ADDRESS_HOST_DATA + offset, 8);
    die_open(dies, DW_TAG_variable);
    die_add_string(dies, DW_AT_name, name);
    die_add_flag(dies, DW_AT_external);
    die_add_reference(dies, DW_AT_type, type);
    die_add_expression(dies, DW_AT_location, &location);
    die_close(dies);
}

static bool write_unit(struct die_writer *dies, const char *script)
{
    char *folder = script ? strndup(script, file_base_name(script) - script - 1) : NULL;
    die_open(dies, DW_TAG_compile_unit);
    die_add_string(dies, DW_AT_name, script ? file_base_name(script) : "<igcdbg>");
    die_add_string(dies, DW_AT_comp_dir, folder);
    free(folder);
    die_add_unsigned(dies, DW_AT_language, DW_LANG_C99);
    write_types(dies);
    write_variable(dies, "global_id", TYPE_ID, offsetof(struct host_data, global_id));
    write_variable(dies, "local_id", TYPE_ID, offsetof(struct host_data, local_id));
    write_variable(dies, "group_id", TYPE_ID, offsetof(struct host_data, group_id));
    write_variable(dies, "lane", TYPE_INDEX, offsetof(struct host_data, lane));
    die_close(dies);
    return die_writer_finish(dies);
}

bool host_program_write(const char *script, struct buffer *elf, struct error *error)
{
    static const uint8_t code[2 * HOST_FUNCTION_SIZE];
    static const struct elf_output_symbol symbols[] = {
        {"host_program", SECTION_CODE, ADDRESS_HOST_PROGRAM, HOST_FUNCTION_SIZE},
        {"__jit_debug_register_code", SECTION_CODE, ADDRESS_JIT_HOOK, HOST_FUNCTION_SIZE},
        {"__jit_debug_descriptor", SECTION_DATA, ADDRESS_HOST_DATA, sizeof(struct jit_descriptor)},
    };
    SCOPED(die_writer) dies = {0};
    SCOPED(buffer) frames = {0};
    host_write_frame_rule(&frames);
    host_write_frame_range(&frames, ADDRESS_HOST_PROGRAM, sizeof code);
    if (!write_unit(&dies, script) || frames.failed)
        return error_no_memory(error);
    const struct elf_output_section sections[] = {
        {".text", SHF_ALLOC | SHF_EXECINSTR, ADDRESS_HOST_PROGRAM, code, sizeof code},
        {".bss", SHF_ALLOC | SHF_WRITE, ADDRESS_HOST_DATA, NULL, sizeof(struct host_data)},
        {".debug_info", 0, 0, dies.info.data, dies.info.size},
        {".debug_abbrev", 0, 0, dies.abbrev.data, dies.abbrev.size},
        {".debug_frame", 0, 0, frames.data, frames.size},
    };
    elf_write(&(struct elf_output){sections, COUNT_OF(sections), symbols, COUNT_OF(symbols), 0},
              elf);
    return !elf->failed || error_no_memory(error);
}

bool host_program_write_cover(struct buffer *elf, struct error *error)
{
    /* GDB never looks up an address in a thread-local section, so it hides no kernel. */
    static const struct elf_output_section section = {".tbss", SHF_ALLOC | SHF_WRITE | SHF_TLS,
                                                      RUNTIME_CODE_BASE, NULL,
                                                      ADDRESS_HOST_PROGRAM - RUNTIME_CODE_BASE};
    elf_write(&(struct elf_output){.sections = &section, .section_count = 1}, elf);
    return !elf->failed || error_no_memory(error);
}
