/* .debug_frame is a list of entries: a CIE with the rules that functions share, or an FDE with a
 * function's range and its own rules. libdwarf is not used, because it refuses Intel's operations.
 *
 * IGC writes the entries as 64-bit DWARF, although its other sections are 32-bit. Its CIE has a
 * rule for every register, so consecutive registers with the same rule are joined. */
#include "inspect/call-frames.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

/* The CIE is interpreted again for every FDE, so a small section can stand for very many rules. */
enum {
    INSTRUCTION_LIMIT = 1 << 22
};

enum {
    REPLACED_RULE_LIMIT = 16 /* how far back one is looked for */
};

struct entry {
    struct cursor body; /* over the section, up to the entry's end */
    bool is_cie;
    uint64_t cie_offset;
};

struct cie {
    struct cursor instructions;
    size_t address_size;
    uint64_t code_factor, return_column;
    int64_t data_factor;
};

struct reader {
    struct cursor section;
    struct arena *arena;
    struct error *error;
    size_t instruction_count;

    struct cie cie;
    struct call_frame *frame;
    uint32_t offset;
    uint64_t first_joined, last_joined; /* the registers of the last rule */
};

static bool fail(struct reader *reader, size_t offset, const char *cause)
{
    return error_set(reader->error, ".debug_frame, offset %#zx: %s", offset, cause);
}

static bool read_entry(struct reader *reader, struct cursor *section, struct entry *entry)
{
    size_t start = section->offset, id_size = 4;
    uint64_t length = cursor_u32(section);
    if (length == UINT32_MAX)
        length = cursor_uint(section, id_size = 8);
    size_t body = section->offset;
    if (!cursor_bytes(section, length))
        return fail(reader, start, "an entry runs past the end of the section");
    entry->body = (struct cursor){section->data, section->offset, body, false};
    entry->cie_offset = cursor_uint(&entry->body, id_size);
    entry->is_cie = length == 0 || entry->cie_offset == (id_size == 8 ? UINT64_MAX : UINT32_MAX);
    return true;
}

static bool read_cie(struct reader *reader, uint64_t offset)
{
    struct cursor section = reader->section;
    struct entry entry;
    cursor_seek(&section, offset);
    if (!read_entry(reader, &section, &entry))
        return false;
    struct cursor *body = &entry.body;
    struct cie *cie = &reader->cie;
    uint8_t version = cursor_u8(body);
    const char *augmentation = cursor_string(body);
    cie->address_size = version >= 4 ? cursor_u16(body) : 8;
    cie->code_factor = cursor_uleb(body);
    cie->data_factor = cursor_sleb(body);
    cie->return_column = version == 1 ? cursor_u8(body) : cursor_uleb(body);
    cie->instructions = *body;
    if (body->failed || !entry.is_cie || *augmentation ||
        (cie->address_size != 4 && cie->address_size != 8))
        return fail(reader, offset, "this is no common entry of IGC's");
    return true;
}

static void add_rule(struct reader *reader, const char *subject, const char *text)
{
    /* A function's own rule replaces that of its CIE. */
    for (size_t count = reader->frame->rules.count, i = count;
         subject && i-- > 0 && count - i <= REPLACED_RULE_LIMIT;) {
        const struct frame_rule *last = &reader->frame->rules.items[i];
        if (last->offset == reader->offset && last->subject && strcmp(last->subject, subject) == 0)
            ARRAY_REMOVE(&reader->frame->rules, i);
    }
    if (subject && text)
        ARRAY_APPEND(reader->arena, &reader->frame->rules, {reader->offset, subject, text});
    reader->first_joined = reader->last_joined = 0;
}

static void add_register_rule(struct reader *reader, uint64_t number, const char *text)
{
    if (number == reader->cie.return_column) {
        add_rule(reader, "return address", text);
        return;
    }
    struct call_frame *frame = reader->frame;
    struct frame_rule *last = ARRAY_LAST(&frame->rules);
    const char *name = frame_register_name(number, reader->arena);
    if (text && last && reader->first_joined && number == reader->last_joined + 1 &&
        last->offset == reader->offset && strcmp(last->rule, text) == 0) {
        const char *first = frame_register_name(reader->first_joined, reader->arena);
        last->subject = first && name ? arena_printf(reader->arena, "%s-%s", first, name) : NULL;
    } else {
        add_rule(reader, name, text);
        reader->first_joined = number;
    }
    reader->last_joined = number;
}

static const char *read_expression(struct reader *reader, struct cursor *code, const char *prefix,
                                   const char *first)
{
    size_t size = cursor_uleb(code), start = code->offset;
    struct cursor expression = cursor_make(cursor_bytes(code, size), size);
    const char *text = frame_expression_text(&expression, first, reader->arena);
    if (!text && !code->failed) {
        code->offset = start + expression.offset;
        code->failed = true;
    }
    return text ? arena_printf(reader->arena, "%s%s", prefix, text) : NULL;
}

static const char *offset_from(struct reader *reader, const char *base, int64_t offset)
{
    return base ? arena_printf(reader->arena, "%s %+" PRId64, base, offset) : NULL;
}

static void run_register_instruction(struct reader *reader, struct cursor *code, uint8_t operation,
                                     uint64_t number)
{
    const char *rule = NULL;
    switch (operation) {
    case DW_CFA_undefined:
        rule = "lost";
        break;
    case DW_CFA_same_value:
        rule = "unchanged";
        break;
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
        rule = "as at the start";
        break;
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
        rule = offset_from(reader, "at CFA",
                           (int64_t)(cursor_uleb(code) * (uint64_t)reader->cie.data_factor));
        break;
    case DW_CFA_register:
        rule = frame_register_name(cursor_uleb(code), reader->arena);
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        rule = read_expression(reader, code, operation == DW_CFA_expression ? "at " : "", "CFA");
        break;
    default:
        code->failed = true;
    }
    add_register_rule(reader, number, rule);
}

static void run_instruction(struct reader *reader, struct cursor *code)
{
    uint8_t operation = cursor_u8(code), operand = operation & 0x3f;
    const char *base;
    switch (operation & 0xc0 ? operation & 0xc0 : operation) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc:
        reader->offset += operand * reader->cie.code_factor;
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        reader->offset += cursor_uint(code, (size_t)1 << (operation - DW_CFA_advance_loc1)) *
                          reader->cie.code_factor;
        break;
    case DW_CFA_set_loc:
        reader->offset = cursor_uint(code, reader->cie.address_size);
        break;
    case DW_CFA_def_cfa_expression:
        add_rule(reader, "CFA", read_expression(reader, code, "", NULL));
        break;
    case DW_CFA_def_cfa:
        base = frame_register_name(cursor_uleb(code), reader->arena);
        add_rule(reader, "CFA", offset_from(reader, base, (int64_t)cursor_uleb(code)));
        break;
    case DW_CFA_offset:
    case DW_CFA_restore:
        run_register_instruction(reader, code, operation & 0xc0, operand);
        break;
    default:
        run_register_instruction(reader, code, operation, cursor_uleb(code));
    }
}

static bool run_instructions(struct reader *reader, struct cursor code)
{
    while (cursor_remaining(&code)) {
        if (++reader->instruction_count > INSTRUCTION_LIMIT)
            return fail(reader, code.offset, "there are too many rules");
        run_instruction(reader, &code);
    }
    if (reader->arena->failed)
        return error_no_memory(reader->error);
    return !code.failed || fail(reader, code.offset, "a rule is malformed, or is not known");
}

bool call_frames_read(const struct elf_file *elf, struct arena *arena, struct call_frames *frames,
                      struct error *error)
{
    struct reader reader = {
        .section = elf_file_contents(elf, ".debug_frame"), .arena = arena, .error = error};
    for (struct cursor section = reader.section; cursor_remaining(&section);) {
        struct entry entry;
        if (!read_entry(&reader, &section, &entry))
            return false;
        if (entry.is_cie)
            continue;
        if (!read_cie(&reader, entry.cie_offset))
            return false;
        if (!(reader.frame = ARRAY_PUSH(arena, frames)))
            return error_no_memory(error);
        reader.offset = cursor_uint(&entry.body, reader.cie.address_size);
        reader.frame->range = (struct model_range){
            reader.offset, reader.offset + cursor_uint(&entry.body, reader.cie.address_size)};
        if (!run_instructions(&reader, reader.cie.instructions) ||
            !run_instructions(&reader, entry.body))
            return false;
    }
    return true;
}

/* In a zebin with several kernels, the FDEs of each start at address 0, so the end is compared too.
 */
const struct call_frame *call_frames_find(const struct call_frames *frames,
                                          const struct model_scope *function)
{
    const struct call_frame *only = NULL;
    size_t count = 0;
    for (size_t i = 0; function->kind == MODEL_SCOPE_FUNCTION && i < frames->count; i++) {
        const struct call_frame *frame = &frames->items[i];
        if (frame->range.begin != function->ranges[0].begin)
            continue;
        if (frame->range.end == function->ranges[0].end)
            return frame;
        only = frame;
        count++;
    }
    return count == 1 && only->range.begin ? only : NULL;
}
