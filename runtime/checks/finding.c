#include "runtime/checks/finding.h"

#include <stdio.h>
#include <string.h>

#include "dwarf/model/model.h"
#include "isa/instruction.h"
#include "runtime/launch.h"

/* In code offsets. */
#define LOOK_AHEAD 8192

struct site site_make(const struct emu_thread *thread, uint32_t offset, unsigned depth)
{
    unsigned count;
    const struct emu_call *calls = emu_thread_calls(thread, &count);
    struct site site = {1, {offset}};
    for (depth = depth < count ? depth : count; depth > 0 && site.count < SITE_MAX_DEPTH; depth--)
        site.offsets[site.count++] = calls[depth - 1].return_offset - 1;
    return site;
}

bool site_equals(const struct site *a, const struct site *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* A lane that is masked off has yet to run its side of the branch. If that leads straight to a
 * barrier or to the end, it is as good as there. */
static enum absence look_ahead(const struct emu_program *program, uint32_t *offset)
{
    for (uint32_t at = *offset; at - *offset < LOOK_AHEAD; at += EMU_CODE_ALIGNMENT) {
        const char *text = emu_program_text(program, at);
        if (!text)
            continue;
        struct isa_instruction instruction;
        isa_parse(&instruction, text);
        if (instruction.ends_thread)
            return ABSENT_ENDS;
        if (instruction.opcode->flow != ISA_FLOW_NEXT && instruction.opcode->flow != ISA_FLOW_CALL)
            break;
        if (instruction.opcode->kind == ISA_BARRIER) {
            *offset = at;
            return ABSENT_WAITS;
        }
    }
    return ABSENT_GOES_ON;
}

static void find_absent(const struct emu_program *program, struct emu_thread *thread,
                        struct finding *finding)
{
    struct spot *other = &finding->other;
    *other = (struct spot){.group = finding->spot.group};
    finding->absence = ABSENT_ENDS;
    if (!emu_thread_find_absent(thread, &other->thread, &other->lane))
        return;
    const struct emu_thread *owner = emu_thread_sibling(thread, other->thread);
    if (emu_thread_state(owner) == EMU_THREAD_DONE)
        return;
    unsigned depth;
    uint32_t offset = emu_thread_lane_ip(owner, other->lane, &depth);
    finding->absence = owner == thread ? look_ahead(program, &offset) : ABSENT_WAITS;
    other->site = site_make(owner, offset, depth);
}

struct finding finding_from_fault(const struct emu_program *program, struct emu_thread *thread,
                                  uint64_t group, const struct emu_fault *fault)
{
    struct finding finding = {
        .kind = FINDING_FAULT,
        .fault = *fault,
        .spot = {group, fault->thread, fault->lane,
                 site_make(thread, fault->offset, EMU_MAX_CALL_DEPTH)},
        .count = 1 + fault->other_lanes,
    };
    emu_thread_calls(thread, &finding.depth);
    if (fault->kind == EMU_FAULT_DEADLOCK)
        find_absent(program, thread, &finding);
    return finding;
}

struct finding finding_from_story(const struct nan_story *story)
{
    return (struct finding){
        FINDING_NAN,      {.offset = story->made.spot.site.offsets[0], .access = story->store},
        story->made.spot, story->storer,
        .story = story,   .count = story->count};
}

bool finding_has_two_sites(const struct finding *finding)
{
    return finding->kind == FINDING_RACE || finding->absence == ABSENT_WAITS;
}

struct emu_fault finding_wrong_size(const struct loaded_kernel *kernel, const struct model *model)
{
    const struct model_scope *function = model ? model_function_at(model, kernel->entry) : NULL;
    struct emu_fault fault = {EMU_FAULT_SUB_GROUP_SIZE,
                              .offset = function ? function->prologue_end : kernel->entry};
    snprintf(fault.cause, sizeof fault.cause,
             "it requires a sub-group of %u lanes, and IGC has built it with %u",
             kernel->wrong_size.required, kernel->wrong_size.built);
    return fault;
}

bool finding_precedes(const struct finding *a, const struct finding *b)
{
    return spot_compare(&a->spot, &b->spot) < 0;
}

static bool is_repeat(const struct finding *a, const struct finding *b)
{
    return a->spot.site.offsets[0] == b->spot.site.offsets[0] && a->kind == b->kind &&
           !a->count == !b->count && a->fault.kind == b->fault.kind &&
           site_equals(&a->spot.site, &b->spot.site) && a->story == b->story &&
           (a->kind != FINDING_RACE || site_equals(&a->other.site, &b->other.site));
}

void findings_add(struct findings *findings, const struct finding *finding)
{
    FOR_EACH (known, &findings->all) {
        if (!is_repeat(known, finding))
            continue;
        uint64_t count = known->count + finding->count;
        if (finding_precedes(finding, known))
            *known = *finding;
        known->count = count;
        return;
    }
    /* Suppressed ones leave room for the others. */
    size_t limit = finding->count ? FINDINGS_LIMIT : FINDINGS_LIMIT / 4;
    if (findings->all.count >= limit || !ARRAY_APPEND(NULL, &findings->all, *finding))
        findings->left_out += finding->count;
}
