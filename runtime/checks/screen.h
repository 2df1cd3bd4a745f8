/* The quick check that comes before races.h. It lets work-groups run on all processors, and shows
 * that a launch has no race and reads nothing unwritten. At the first access for which it cannot,
 * it stops the launch, and can put memory back as it was. So it never reports anything, and reports
 * do not depend on how the work-groups were scheduled. */
#ifndef RUNTIME_CHECKS_SCREEN_H
#define RUNTIME_CHECKS_SCREEN_H

#include "emulator/guard.h"
#include "runtime/checks/kernel-facts.h"

struct screen;

/* Both are borrowed. NULL if memory ran out. */
struct screen *screen_create(const struct launch *launch, const struct kernel_facts *facts);
/* It takes NULL. */
void screen_destroy(struct screen *screen);

/* For the launch's setup. It lasts as long as the screen, and forgives no fault. */
const struct emu_guard *screen_guard(const struct screen *screen);

enum screen_verdict {
    /* For as far as the launch has run. */
    SCREEN_CLEAN,
    /* The screen has learned something, and may get further in another run. */
    SCREEN_AGAIN,
    SCREEN_SUSPECT,
};

/* These are for when nothing runs. */
enum screen_verdict screen_verdict(const struct screen *screen);
/* Puts memory back as it was before the launch, and gets ready for another run. Returns the verdict
 * on the last. */
enum screen_verdict screen_undo(struct screen *screen);
/* What the launch has written stays, and counts as written. */
void screen_commit(const struct screen *screen);

#endif
