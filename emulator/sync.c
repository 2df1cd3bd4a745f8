/* Barriers. Each has two halves, which a kernel may split: a message to the gateway signals it, and
 * sync.bar (on skl, wait) waits until it has opened.
 *
 * Barrier 0 is usually that of the whole work-group. From pvc on there are named barriers too, each
 * for some number of threads. A producer signals one, a consumer signals and then waits, and a
 * thread may be both. It opens when all of either kind have signalled. */
#include <string.h>

#include "base/hash.h"
#include "emulator/thread.h"

/* The third dword of the message. Before pvc only its first byte means the same. */
struct barrier_request {
    uint8_t name;
    uint8_t : 6;
    uint8_t only_produces : 1, only_consumes : 1;
    uint8_t producers, consumers;
};

static void tell_guard(struct emu_thread *thread, enum emu_barrier_event event, unsigned name)
{
    const struct emu_guard *guard = thread->group->setup->guard;
    if (guard && guard->barrier)
        guard->barrier(guard->context, thread, event, name);
}

static void open_barrier(struct emu_thread *last, unsigned name)
{
    struct emu_group *group = last->group;
    uint64_t bit = UINT64_C(1) << name;
    for (struct emu_thread *thread = group->threads; thread < group->threads + group->thread_count;
         thread++)
        thread->notified |= thread->signalled & bit;
    tell_guard(last, group->barriers[name].is_named ? EMU_BARRIER_OPENS : EMU_BARRIER_OPENS_FOR_ALL,
               name);
    group->barriers[name] = (struct barrier){0};
}

/* ---- Barriers that cannot open ---- */

static bool forgives_deadlock(struct emu_thread *thread, uint32_t offset)
{
    thread->fault->kind = EMU_FAULT_DEADLOCK;
    return emu_guard_forgives(thread, offset);
}

static bool forgives_absence(struct emu_thread *thread, uint32_t offset, bool is_named)
{
    emu_fault_instruction(thread, "a barrier that only part of the %s reaches",
                          is_named ? "sub-group" : "work-group");
    return forgives_deadlock(thread, offset);
}

bool emu_barrier_give_up(struct emu_thread *thread)
{
    struct emu_group *group = thread->group;
    unsigned name = __builtin_ctzll(thread->awaited);
    uint32_t offset = thread->next->offset;
    if (name == FUSED_THREAD) {
        emu_fault_instruction(thread, UNPAIRED_DPASW);
        emu_guard_forgives(thread, offset);
        return false;
    }
    const struct barrier *barrier = &group->barriers[name];
    if (barrier->is_named) {
        emu_fault_instruction(thread,
                              "a named barrier that %u of its %u producers and %u of its %u "
                              "consumers reach",
                              barrier->produced, barrier->producers, barrier->consumed,
                              barrier->consumers);
        thread->fault->is_of_named_barrier = true;
    }
    if (barrier->is_named ? !forgives_deadlock(thread, offset)
                          : !forgives_absence(thread, offset, false))
        return false;
    /* What the absent threads did is not to be reported as a race as well. */
    for (unsigned i = 0; i < group->thread_count; i++)
        tell_guard(&group->threads[i], EMU_BARRIER_SIGNALLED, name);
    open_barrier(thread, name);
    return true;
}

/* ---- Signalling ---- */

/* A barrier in a function that is called from two places counts as two. The calls are noted at the
 * signal, since a thread may leave them before it waits at a split barrier. */
static uint64_t barrier_site(const struct emu_thread *thread)
{
    uint64_t site = hash_bytes(HASH_START, &thread->next[-1].offset, sizeof(uint32_t));
    for (unsigned i = 0; i < thread->depth; i++)
        site = hash_bytes(site, &thread->calls[i].return_offset, sizeof(uint32_t));
    return site;
}

static bool is_named(const struct emu_group *group, const struct barrier_request *request)
{
    if (!group->setup->program->gpu->has_named_barriers)
        return false;
    bool counts_all = request->producers == request->consumers &&
                      (request->producers == 0 || request->producers == group->thread_count);
    return request->name || request->only_produces || request->only_consumes || !counts_all;
}

/* False if the thread does not fit in with those that have signalled before it. */
static bool arrive(struct barrier *barrier, struct barrier_request request, bool named)
{
    struct barrier now = {named, request.producers, request.consumers,
                          barrier->produced + !request.only_consumes,
                          barrier->consumed + !request.only_produces};
    bool is_first = !barrier->produced && !barrier->consumed;
    if (now.produced > now.producers || now.consumed > now.consumers ||
        (request.only_produces && request.only_consumes) ||
        !(is_first || (now.producers == barrier->producers && now.consumers == barrier->consumers)))
        return false;
    *barrier = now;
    return true;
}

enum outcome emu_barrier_signal(struct emu_thread *thread, const uint32_t *payload)
{
    struct emu_group *group = thread->group;
    struct barrier_request request;
    memcpy(&request, payload + 2, sizeof request);
    bool named = is_named(group, &request);
    unsigned name = request.name, other, lane;
    if (name >= (named ? GPU_BARRIERS : 1))
        return emu_fault_instruction(thread, "the GPU has no barrier number %u", name);
    if (thread->signalled >> name & 1)
        return emu_fault_instruction(thread, "a barrier is signalled twice with no wait between");
    if (!named) {
        request = (struct barrier_request){.producers = group->thread_count,
                                           .consumers = group->thread_count};
        thread->barrier_site = barrier_site(thread);
    }
    if ((named ? absent_lanes(thread) : emu_thread_find_absent(thread, &other, &lane)) &&
        !forgives_absence(thread, thread->next[-1].offset, named))
        return OUTCOME_FAULT;
    struct barrier *barrier = &group->barriers[name];
    if (!arrive(barrier, request, named))
        return emu_fault_instruction(thread,
                                     "a named barrier for %u producers and %u consumers is "
                                     "signalled by more, or with other counts",
                                     request.producers, request.consumers);
    thread->signalled |= (uint64_t)!request.only_produces << name;
    if (!request.only_consumes)
        tell_guard(thread, EMU_BARRIER_SIGNALLED, name);
    if (barrier->produced == barrier->producers && barrier->consumed == barrier->consumers)
        open_barrier(thread, name);
    return OUTCOME_NEXT;
}

/* ---- Waiting ---- */

/* The name is an immediate, or in a flag register. skl's wait has n0 there. */
static unsigned awaited_name(struct emu_thread *thread, const struct decoded *decoded)
{
    const struct operand *operand = decoded->operands;
    if (!decoded->operand_count || !thread->group->setup->program->gpu->has_named_barriers)
        return 0;
    if (operand->kind == OPERAND_REGISTER)
        return *(const uint8_t *)register_at(&thread->registers, operand->offset) % GPU_BARRIERS;
    return operand->value % GPU_BARRIERS;
}

static enum outcome run_wait(struct emu_thread *thread, const struct instruction *instruction)
{
    if (!predicate_of(&thread->registers, &instruction->decoded->channels))
        return OUTCOME_NEXT;
    unsigned name = awaited_name(thread, instruction->decoded);
    if (!(thread->signalled >> name & 1))
        return emu_fault_instruction(thread, "a wait at a barrier that was not signalled");
    if (!take_notification(thread, name))
        return OUTCOME_BLOCKED;
    tell_guard(thread, EMU_BARRIER_PASSED, name);
    return OUTCOME_NEXT;
}

bool emu_decode_barrier(struct emu_program *program, struct instruction *instruction,
                        struct error *error)
{
    (void)program;
    (void)error;
    instruction->run = run_wait;
    return true;
}
