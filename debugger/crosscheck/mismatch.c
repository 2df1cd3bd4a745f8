#include "debugger/crosscheck/mismatch.h"

#include <inttypes.h>

#include "debugger/crosscheck/matching.h"
#include "debugger/crosscheck/numbers.h"
#include "debugger/crosscheck/variable.h"
#include "isa/instruction.h"

#define INSTRUCTION_WIDTH 72

struct writer {
    struct mismatch *mismatch;
    struct examination *examination;
    struct report *report;
    struct buffer *text;
};

/* The same words go into the text and, under that name, into JSON. */
static void put_detail(const struct writer *writer, const char *name, struct buffer *words)
{
    buffer_puts(writer->text, buffer_text(words));
    report_add_detail(writer->report, name, buffer_text(words));
    buffer_truncate(words, 0);
}

static void put_values(const struct writer *writer, const char *const names[2],
                       const uint64_t bits[2], enum isa_type type, unsigned size)
{
    SCOPED(buffer) words = {0};
    for (int i = 0; i < 2; i++) {
        buffer_puts(writer->text, i ? ", and " : " is ");
        number_put(&words, bits[i], type, size);
        put_detail(writer, names[i], &words);
    }
    buffer_puts(writer->text, " in the reference");
}

/* ---- The element ---- */

static void put_element(const struct writer *writer)
{
    const struct comparison *comparison = writer->mismatch->comparison;
    const struct examination *examination = writer->examination;
    const struct allocation_copy *copy = examination->copy;
    struct element element = examination->element;
    struct cell cell = {element.offset, element.size};
    SCOPED(buffer) words = {0};
    buffer_puts(writer->text, "\n  ");
    layout_put_element(examination->reference, &comparison->layout, cell.address, &words);
    put_detail(writer, "element", &words);
    put_values(
        writer, (const char *[]){"value", "reference_value"},
        (uint64_t[]){cell_read(copy->live, copy, cell), cell_read(copy->reference, copy, cell)},
        element.type, element.size);
    if (comparison->differing_count > 1)
        buffer_printf(writer->text, "; %" PRIu64 " more of its %s differ%s",
                      comparison->differing_count - 1, element.type ? "elements" : "bytes",
                      comparison->differing_count == 2 ? "s" : "");
    bool is_written = examination->subject_solo.has_writer;
    if (!examination->is_between_groups && is_written != examination->reference_solo.has_writer)
        buffer_puts(writer->text, is_written
                                      ? "\n  this build writes it, and the reference does not"
                                      : "\n  the reference writes it, and this build does not");
}

/* ---- The first value ---- */

static void name_store(const struct writer *writer, const struct emu_value *store,
                       struct named_value *named)
{
    const struct twin *twin = writer->examination->reference;
    const struct allocation_copy *copy =
        store->space == EMU_SPACE_GLOBAL ? sandbox_find(twin->sandbox, store->address) : NULL;
    if (store->kind != EMU_VALUE_STORED || !copy)
        return;
    struct layout layout = layout_find(twin, copy, store->address);
    named->element = layout_element(&layout, copy, store->address);
    named->element.offset = store->address - named->element.offset;
    if (named->element.type)
        layout_put_element(twin, &layout, store->address, &named->name);
}

/* What the program's build uses instead may be the value of something else. */
static void put_stand_in(const struct writer *writer, uint64_t wanted, enum isa_type type)
{
    const struct parting *parting = &writer->examination->parting;
    SCOPED(buffer) words = {0};
    buffer_puts(writer->text, " is ");
    number_put(&words, wanted, type, parting->size);
    put_detail(writer, "first_reference_value", &words);
    buffer_puts(writer->text, " in the reference; this build goes on with ");
    number_put(&words, parting->bits, type, parting->size);
    put_detail(writer, "first_value", &words);
    buffer_puts(writer->text, " in its place");
}

/* A variable is shown whole only if all of its bytes are among those that were paired. */
static void put_first_value(const struct writer *writer)
{
    const struct slice *slice = &writer->examination->reference_slice;
    const struct parting *parting = &writer->examination->parting;
    unsigned before;
    const struct emu_value *whole = parting_whole_value(slice, parting->wanted, &before);
    SCOPED(named_value) named = {0};
    variable_find(slice, parting->wanted, &named);
    if (!named.name.size)
        name_store(writer, slice_value(slice, parting->wanted->value), &named);
    uint64_t wanted = low_bytes(whole->bits >> 8 * parting->skip, parting->size);
    uint64_t skip = named.element.offset - before + parting->skip;
    if (named.element.size < parting->size)
        buffer_truncate(&named.name, 0);
    unsigned size = named.name.size ? named.element.size : whole->size;
    enum isa_type type = named.name.size              ? named.element.type
                         : type_is_float(whole->type) ? whole->type
                                                      : type_integer(size, true);
    const struct emu_value *store = slice_value(slice, parting->wanted->value);
    if (is_global_write(store) &&
        store->address - writer->examination->element.offset < writer->examination->element.size) {
        buffer_puts(writer->text, "\n  no earlier value was shown to differ; it is stored by");
        return;
    }
    buffer_puts(writer->text, "\n  the first value that differs: ");
    SCOPED(buffer) words = {0};
    if (size > parting->size)
        buffer_printf(&words, "the %s %u bits of ",
                      (named.name.size ? skip : parting->skip) ? "high" : "low", 8 * parting->size);
    buffer_puts(&words, named.name.size ? buffer_text(&named.name) : "what this line computes");
    if (named.name.size)
        put_detail(writer, "variable", &words);
    else
        buffer_puts(writer->text, buffer_text(&words));
    type = size > parting->size ? TYPE_NONE : type;
    /* With the reference's value on that line too, either may be the variable's. */
    if (parting->user || parting->wanted->is_matched)
        put_stand_in(writer, wanted, type);
    else
        put_values(writer, (const char *[]){"first_value", "first_reference_value"},
                   (uint64_t[]){parting->bits, wanted}, type, parting->size);
}

/* A generated program's lines are quoted with its frames. */
static void put_spot(const struct writer *writer, const struct twin *twin, const struct spot *spot)
{
    report_put_spot(twin->launch, twin->facts, spot, writer->text);
    if (writer->mismatch->twin)
        return;
    writer->mismatch->twin = twin;
    writer->mismatch->finding.spot = *spot;
}

static void put_parting(const struct writer *writer)
{
    const struct examination *examination = writer->examination;
    const struct parting *parting = &writer->examination->parting;
    const struct member *condition = parting->condition;
    const struct slice *reference = &examination->reference_slice;
    const struct member *last = parting->wanted ? parting->wanted
                                : reference->members.count
                                    ? slice_member(reference, reference->run.store)
                                    : NULL;
    if (condition && parting->is_condition_sure && condition->line &&
        (!last || condition->line != last->line)) {
        struct spot spot = slice_spot_of(&examination->subject_slice, condition);
        buffer_puts(writer->text,
                    "\n  the first difference: a condition comes out the other way\n  ");
        put_spot(writer, examination->subject, &spot);
    }
    if (parting->wanted) {
        struct spot spot = slice_spot_of(reference, parting->wanted);
        put_first_value(writer);
        buffer_puts(writer->text, "\n  ");
        put_spot(writer, examination->reference, &spot);
        return;
    }
    const struct solo *own = &examination->subject_solo, *other = &examination->reference_solo;
    /* The optimiser merges the stores of several lines. */
    bool shows_own =
        !other->has_writer ||
        (own->has_writer && !report_has_line(examination->reference->facts, &other->writer.site));
    buffer_puts(
        writer->text,
        examination->is_between_groups
            ? "\n  the work-groups that write it agree when each runs alone; it is stored by\n  "
            : "\n  no earlier value was shown to differ; it is stored by\n  ");
    put_spot(writer, shows_own ? examination->subject : examination->reference,
             shows_own ? &own->writer : &other->writer);
}

/* ---- Instructions ---- */

static void put_instruction(const struct writer *writer, uint32_t offset,
                            const struct emu_value *value, bool is_computed, bool is_unmatched)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) words = {0};
    const char *full =
        emu_program_text(writer->examination->subject->launch->kernel->program, offset);
    char *text = arena_strndup(&arena, full, strcspn(full, "{/"));
    buffer_printf(writer->text, "\n  %s ", is_unmatched ? "*" : " ");
    buffer_printf(&words, "0x%04" PRIx32 "  %s", offset, text ? isa_squeeze(text) : "");
    int padding = words.size < INSTRUCTION_WIDTH ? INSTRUCTION_WIDTH - (int)words.size : 0;
    put_detail(writer, "instructions", &words);
    if (!value)
        return;
    buffer_printf(writer->text, "%*s -> ", padding, "");
    if (is_number(value))
        number_put(writer->text, value->bits,
                   type_is_float(value->type) && is_computed ? value->type : TYPE_NONE,
                   value->size);
    else if (value->kind == EMU_VALUE_DROPPED)
        buffer_puts(writer->text, "a fault");
    else
        buffer_puts(writer->text, value->bits ? "true" : "false");
}

static void put_instructions(const struct writer *writer)
{
    const struct examination *examination = writer->examination;
    const struct slice *slice = &examination->subject_slice;
    const struct parting *parting = &writer->examination->parting;
    if (!parting->listing.count && examination->subject_solo.has_writer) {
        buffer_puts(writer->text, "\n  with this instruction:");
        put_instruction(writer, examination->subject_solo.writer.site.offsets[0], NULL, false,
                        false);
    }
    if (!parting->listing.count)
        return;
    buffer_printf(writer->text, "\n  %s; * marks a value that was not found in the reference:",
                  parting->lists_stray ? "where this build may have gone astray"
                  : parting->has_more  ? "some of the instructions that made it"
                                       : "the instructions that made it");
    FOR_EACH (member, &parting->listing) {
        const struct emu_value *value = slice_value(slice, (*member)->value);
        put_instruction(writer, slice_offset_of(slice, (*member)->value), value,
                        trace_float_of(slice->run.trace, (*member)->value),
                        *member == parting->condition ||
                            (is_number(value) && !(*member)->is_matched_elsewhere));
    }
}

/* ---- The cause ---- */

/* An argument that is declared `restrict`, and has the address of another; or NULL. */
static const char *find_aliased_argument(const struct twin *twin)
{
    const struct launch *launch = twin->launch;
    size_t count = launch->kernel->info->arguments.count;
    for (size_t i = 0; i < count; i++) {
        const char *qualifiers = launch->kernel->info->arguments.items[i].type_qualifiers;
        uint64_t address = launch->arguments[i].address;
        for (size_t j = 0; qualifiers && strstr(qualifiers, "restrict") && j < count; j++)
            if (j != i && address >= RUNTIME_HEAP_BASE && launch->arguments[j].address == address &&
                !(argument_is_read_only(launch, i) && argument_is_read_only(launch, j)))
                return twin->facts->argument_names[i];
    }
    return NULL;
}

static void put_cause(const struct writer *writer)
{
    const struct mismatch *mismatch = writer->mismatch;
    const struct examination *examination = writer->examination;
    unsigned kinds = mismatch->checked_kinds;
    const char *aliased = kinds ? NULL : find_aliased_argument(examination->reference);
    if (aliased) {
        report_add_detail(writer->report, "cause", "aliasing");
        buffer_printf(writer->text,
                      "\n  likely cause: a bug in the program: argument '%s' is restrict, and "
                      "another has the same address",
                      aliased);
        return;
    }
    const char *cause = kinds & 1U << KIND_RACE            ? "race"
                        : kinds & 1U << KIND_UNINITIALIZED ? "unwritten value"
                        : kinds                            ? "fault"
                        : mismatch->was_checked            ? "miscompile"
                                                           : "unknown";
    report_add_detail(writer->report, "cause", cause);
    if (kinds)
        buffer_printf(writer->text,
                      "\n  likely cause: a bug in the kernel, the %s that is reported with this",
                      cause);
    else if (!mismatch->was_checked)
        buffer_puts(writer->text, "\n  the cause is not known: the kernel could not be checked for "
                                  "races and unwritten values");
    else
        buffer_puts(writer->text,
                    "\n  likely cause: a miscompile. The checks found no race, fault or use of an "
                    "unwritten value in this launch;\n  undefined behaviour that is not checked, "
                    "such as signed "
                    "overflow, can do the same");
    if (!kinds && mismatch->was_checked && mismatch->has_own_findings)
        buffer_puts(writer->text,
                    "\n  what else is reported of this launch happens only in this build");
    if (!kinds &&
        (twin_has_fast_math(examination->subject) || twin_has_fast_math(examination->reference)))
        buffer_puts(writer->text, "\n  it was built with fast math, which may ignore NaNs and "
                                  "infinities, and lose precision");
}

void mismatch_describe(struct mismatch *mismatch)
{
    struct examination *examination = &mismatch->comparison->examination;
    struct report *report = &mismatch->symptom.report;
    struct writer writer = {mismatch, examination, report, .text = &report->text};
    mismatch->finding.count = 1;
    mismatch->symptom = (struct symptom){&mismatch->finding, {.kind = KIND_MISMATCH}, .count = 1};
    SCOPED(buffer) whole = {0};
    layout_put_whole(examination->reference, &mismatch->comparison->layout, &whole);
    buffer_printf(&report->summary, "kernel %s: %s differs from %s",
                  examination->subject->facts->name, buffer_text(&whole), mismatch->reference_name);
    buffer_puts(writer.text, buffer_text(&report->summary));
    put_element(&writer);
    put_parting(&writer);
    put_instructions(&writer);
    put_cause(&writer);
    buffer_puts(&report->summary, " at ");
    report_put_position(mismatch->twin->facts, &mismatch->finding.spot.site, &report->summary);
}

void mismatch_deinit(struct mismatch *mismatch)
{
    report_deinit(&mismatch->symptom.report);
}
