#include "jit-reader/registers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define VALUE_OFFSET offsetof(struct gdb_reg_value, value)

size_t register_get(struct gdb_unwind_callbacks *gdb, int number, void *bytes, size_t capacity)
{
    struct gdb_reg_value *answer = gdb->reg_get(gdb, number);
    size_t size = answer->defined && (size_t)answer->size <= capacity ? answer->size : 0;
    memcpy(bytes, (char *)answer + VALUE_OFFSET, size);
    answer->free(answer);
    return size;
}

static void free_value(struct gdb_reg_value *value)
{
    free(value);
}

bool register_set(struct gdb_unwind_callbacks *gdb, int number, const void *bytes, size_t size)
{
    struct gdb_reg_value *given = malloc(sizeof *given + size);
    if (!given)
        return false;
    *given = (struct gdb_reg_value){.size = (int)size, .defined = 1, .free = free_value};
    memcpy((char *)given + VALUE_OFFSET, bytes, size);
    gdb->reg_set(gdb, number, given);
    return true;
}

static void keep_value(struct gdb_reg_value *value)
{
    (void)value;
}

static bool was_touched(void *page)
{
    unsigned char state;
    return mincore(page, 1, &state) == 0 && state & 1;
}

/* GDB's reader interface cannot be asked this, and reg_get aborts GDB for a missing register. But
 * reg_set is safe, and reads the value only if the register exists. So the value is put on an
 * untouched page, and mincore then shows whether GDB read it. */
bool register_exists(struct gdb_unwind_callbacks *gdb, int number)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    madvise(pages, 2 * page, MADV_NOHUGEPAGE);
    struct gdb_reg_value *value = (void *)(pages + page - VALUE_OFFSET);
    value->defined = 1;
    value->free = keep_value;
    bool can_tell = !was_touched(pages + page);
    if (can_tell)
        gdb->reg_set(gdb, number, value);
    bool exists = can_tell && was_touched(pages + page);
    munmap(pages, 2 * page);
    return exists;
}
