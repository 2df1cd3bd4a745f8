#include "runtime/rehearsal.h"

/* The real run reports them. */
static bool forgive(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    (void)thread;
    return ((const struct rehearsal *)context)->forgives_all ||
           fault->violation != EMU_STACK_OVERFLOW;
}

static void note_batch(void *rehearsal, const struct emu_batch *batch)
{
    journal_note_batch(&((struct rehearsal *)rehearsal)->journal, batch);
}

static bool note_request(void *context, const struct emu_request *request)
{
    struct rehearsal *rehearsal = context;
    journal_note_request(&rehearsal->journal, rehearsal->memory, request);
    return true;
}

void rehearsal_watch(struct rehearsal *rehearsal, struct emu_setup *setup)
{
    rehearsal->guard = (struct emu_guard){rehearsal, forgive, .watch = note_batch};
    setup->guard = &rehearsal->guard;
}

void rehearsal_admit(struct rehearsal *rehearsal, struct emu_setup *setup)
{
    rehearsal->memory = setup->memory;
    rehearsal->guard =
        (struct emu_guard){rehearsal, forgive, .admit = note_request, .admits_only_writes = true};
    setup->guard = &rehearsal->guard;
}

void rehearsal_deinit(struct rehearsal *rehearsal)
{
    rehearsal_undo(rehearsal);
    journal_deinit(&rehearsal->journal);
}

void rehearsal_undo(struct rehearsal *rehearsal)
{
    journal_swap(&rehearsal->journal);
    journal_clear(&rehearsal->journal);
}
