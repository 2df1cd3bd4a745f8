/* A sub-group barrier makes no machine code, since lanes move together anyway. Nor does that of a
 * work-group whose required size fits in one hardware thread (EmitPass::emitThreadGroupBarrier).
 * Only the `.visa.ll` files show where one was, by the vISA index of what follows it; and for a
 * sub-group barrier without optimisation, not even those. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/text-lines.h"
#include "igc-dump/visa-dbg.h"
#include "isa/instruction.h"
#include "runtime/checks/barriers.h"

#define SUB_GROUP_CALL "@llvm.genx.GenISA.wavebarrier("
/* The halves of a split barrier have longer names. */
#define WORK_GROUP_CALL "@llvm.genx.GenISA.threadgroupbarrier"
#define INDEX_COMMENT "; visa id: "

struct search {
    const struct loaded_kernel *kernel;
    /* NULL if there is none. */
    struct dbg_file *dbg;
    uint8_t *marks;
};

/* A subroutine is part of its caller's object, and has a number added to its name. */
static const struct dbg_object *find_object(const struct dbg_file *dbg, const char *name)
{
    for (size_t i = 0; i < dbg->object_count; i++)
        if (strcmp(dbg->objects[i].name, name) == 0)
            return &dbg->objects[i];
    for (size_t i = 0; i < dbg->object_count; i++)
        for (size_t k = 0; k < dbg->objects[i].subroutine_count; k++)
            if (text_starts_with(dbg->objects[i].subroutines[k].name, name))
                return &dbg->objects[i];
    return NULL;
}

static enum isa_kind kind_at(const struct emu_program *program, uint32_t offset)
{
    const char *text = emu_program_text(program, offset);
    struct isa_instruction instruction;
    isa_parse(&instruction, text ? text : "");
    return instruction.opcode->kind;
}

/* vISA's scheduler moves arithmetic across the barrier, but not branches, nor accesses that may
 * touch the same bytes as one before it. Accesses that cannot conflict may change places, so all up
 * to the last earlier one are marked. */
static void mark_after(struct search *search, const struct dbg_object *object, uint32_t index,
                       unsigned kind_of_barrier)
{
    const struct dbg_map *map = &object->index_map;
    uint32_t begin = dbg_payload_prologue_size(object);
    bool is_due = true, has_passed = false;
    for (size_t i = 0; i + 1 < map->count; i++) {
        if (map->items[i].offset < begin)
            continue;
        for (uint64_t at = (uint64_t)object->start + map->items[i].offset;
             at < (uint64_t)object->start + map->items[i + 1].offset &&
             at < search->kernel->code_size;
             at += EMU_CODE_ALIGNMENT) {
            enum isa_kind kind = kind_at(search->kernel->program, (uint32_t)at);
            if (kind != ISA_SEND && kind != ISA_BRANCH)
                continue;
            bool is_later = map->items[i].visa >= index;
            search->marks[at / EMU_CODE_ALIGNMENT] |= is_later && is_due ? kind_of_barrier : 0;
            has_passed |= is_later;
            is_due = !is_later && (!has_passed || kind == ISA_SEND);
            if (has_passed && kind != ISA_SEND)
                return;
        }
    }
}

static bool fits_one_thread(const struct zeinfo_kernel *info)
{
    const uint32_t *size = info->required_group_size;
    return size[0] && (uint64_t)size[0] * size[1] * size[2] <= info->simd_width;
}

/* 0 if the line is no silent barrier. */
static unsigned barrier_on(const struct search *search, const char *line)
{
    if (text_starts_with(line, "declare "))
        return 0;
    if (strstr(line, SUB_GROUP_CALL))
        return SILENT_SUB_GROUP;
    return fits_one_thread(search->kernel->info) && strstr(line, WORK_GROUP_CALL)
               ? SILENT_WORK_GROUP
               : 0;
}

static bool mark_function(struct search *search, char *text)
{
    const struct dbg_object *object = NULL;
    for (char *line; (line = text_next_line(&text));) {
        char *name = text_starts_with(line, "define ") ? strchr(line, '@') : NULL;
        if (name && search->dbg) {
            name += strspn(name, "@\"");
            name[strcspn(name, "\"(")] = '\0';
            object = find_object(search->dbg, name);
        } else if (barrier_on(search, line)) {
            const char *index = strstr(line, INDEX_COMMENT);
            if (!object || !index)
                return false;
            mark_after(search, object, strtoul(index + strlen(INDEX_COMMENT), NULL, 10),
                       barrier_on(search, line));
        }
    }
    return true;
}

static bool mark_file(struct search *search, const struct dump_file *file)
{
    SCOPED(buffer) text = {0};
    struct error ignored;
    return dump_read(file, &text, &ignored) && text.size > 0 &&
           mark_function(search, (char *)text.data);
}

static bool is_unoptimised(const struct dump_variant *variant)
{
    SCOPED(buffer) options = {0};
    struct error ignored;
    return !dump_read(&variant->files[DUMP_OPTIONS], &options, &ignored) ||
           strstr(buffer_text(&options), "-cl-opt-disable");
}

static bool may_have_barrier(const struct buffer *spirv, const struct spirv_index *index)
{
    int64_t scope;
    for (const uint32_t *at = NULL; index->ids && (at = spirv_next(spirv, at));)
        if (opcode(at) == SpvOpControlBarrier &&
            !(spirv_constant(index, word(at, 1), &scope) && scope == SpvScopeWorkgroup))
            return true;
    return !index->ids;
}

const uint8_t *barriers_find_silent(const struct dump_variant *variant, struct shared_code shared,
                                    const struct loaded_kernel *kernel, struct kernel_facts *facts)
{
    if ((is_unoptimised(variant) || shared.variant) &&
        may_have_barrier(&facts->spirv_bytes, &facts->spirv))
        return NULL;
    struct search search = {
        kernel, .marks = arena_alloc(&facts->arena, kernel->code_size / EMU_CODE_ALIGNMENT + 1, 1)};
    SCOPED(buffer) bytes = {0};
    struct error ignored;
    if (dump_read(&variant->files[DUMP_DBG], &bytes, &ignored) && bytes.size > 0)
        search.dbg = dbg_parse(bytes.data, bytes.size, &ignored);
    bool ok = search.marks && mark_file(&search, &variant->files[DUMP_VISA_LL]);
    for (size_t i = 0; ok && i < variant->function_files[DUMP_VISA_LL].count; i++)
        ok = mark_file(&search, &variant->function_files[DUMP_VISA_LL].items[i]);
    dbg_destroy(search.dbg);
    return ok ? search.marks : NULL;
}
