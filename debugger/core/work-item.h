/* Finds work items by their global id, and puts them into words. */
#ifndef DEBUGGER_CORE_WORK_ITEM_H
#define DEBUGGER_CORE_WORK_ITEM_H

#include "debugger/core/debugger.h"

enum work_item_reach {
    /* It is running, or about to along with the work item `here`, and can simply be looked at. */
    WORK_ITEM_IN_FLIGHT,
    /* debugger_travel brings it to where `here` is. */
    WORK_ITEM_REACHABLE,
    /* It has finished, and history does not go back to it. */
    WORK_ITEM_FORGOTTEN,
};

/* Reads the global id of one of the launch's. "3 4", "3, 4" and "(3, 4)" are all the same. */
bool work_item_parse(const struct execution *execution, const char *text, uint64_t id[3],
                     struct error *error);

/* Fills `goal` for the work item with that id, which must be one of the launch's. */
enum work_item_reach work_item_find(const struct debugger *debugger, struct lane here,
                                    const uint64_t global_id[3], struct goal *goal);

/* "work item 3", or "work item (3, 4)". */
void work_item_name(const struct execution *execution, struct lane lane, struct buffer *text);
/* Its group and lane, and what it waits for. */
void work_item_describe(const struct execution *execution, struct lane lane, struct buffer *text);

#endif
