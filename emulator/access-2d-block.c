/* Two-dimensional block messages, which move tiles of a matrix that lie side by side. Elements
 * outside the matrix read as zeros and are not written: code relies on that at the edges.
 *
 * Rows move between memory and plain tiles, which a load may then transpose or pack. If anything
 * watches, or a row is not valid, each row becomes one ordinary block access, so that it is checked
 * and observed like any other. */
#include <string.h>
#include <sys/param.h>

#include "emulator/memory.h"
#include "emulator/thread.h"

/* The message's payload. Sizes are one less than their true values. */
struct tile_request {
    uint64_t base;
    uint32_t width_in_bytes, height, pitch;
    /* In elements. */
    int32_t x, y;
    uint8_t tile_width, tile_height, tile_count;
};

#define MAX_ROW_SIZE 256

/* Places in the temporaries, for one row's address and for the plain tiles. */
enum {
    ROW_ADDRESS = 64,
    PLAIN = 128,
    MAX_PLAIN_SIZE = sizeof((struct registers *)NULL)->temporaries - PLAIN,
};

/* In bytes. A row has a power of two of elements, and each tile begins in a new register. */
struct layout {
    size_t row, tile;
};

struct tiles {
    struct emu_thread *thread;
    const struct message *message;
    const struct isa_channels *channels;
    /* The first tile's corner in the matrix, and the size of each. Across, these count bytes. */
    int64_t x, y, width, height;
    size_t count;
    /* The part of the matrix that the tiles cover, up to and without `right` and `bottom`. */
    int64_t left, right, top, bottom;
    uint64_t base, pitch;
    struct layout plain, in_registers;
    bool observed;
};

LANE_INLINE size_t power_of_two_from(size_t number)
{
    return number > 1 ? (size_t)2 << (31 - __builtin_clz(number - 1)) : 1;
}

LANE_INLINE struct layout lay_out(size_t row_size, size_t rows)
{
    size_t row = power_of_two_from(row_size);
    return (struct layout){row, (row * rows + MAX_GRF_SIZE - 1) & -MAX_GRF_SIZE};
}

/* What a transposition moves as one. With VNNI that is a dword of neighbours in a row. */
LANE_INLINE size_t transposed_size(const struct message *message)
{
    return message->is_vnni ? 4 : message->element_size;
}

LANE_INLINE void read_request(struct tiles *tiles)
{
    const struct message *message = tiles->message;
    const struct tile_request *request = register_at(&tiles->thread->registers, message->addresses);
    int64_t element = message->element_size;
    /* The offset holds two signed numbers of 10 bits. */
    tiles->x = element * ((int64_t)request->x + ((int32_t)((uint32_t)message->offset << 22) >> 22));
    tiles->y = (int64_t)request->y + (message->offset >> 10);
    tiles->width = element * (request->tile_width + 1);
    tiles->height = request->tile_height + 1;
    tiles->count = (request->tile_count & 15) + 1U;
    tiles->left = MAX(tiles->x, 0);
    tiles->right = MIN(tiles->x + (int64_t)tiles->count * tiles->width,
                       (request->width_in_bytes + INT64_C(1)) & -element);
    tiles->top = MAX(tiles->y, 0);
    tiles->bottom = MIN(tiles->y + tiles->height, request->height + INT64_C(1));
    tiles->base = request->base;
    tiles->pitch = request->pitch + UINT64_C(1);

    size_t unit = transposed_size(message);
    /* VNNI packs whole groups of rows. */
    size_t group = message->is_vnni && !message->transposes ? 4 >> (element - 1) : 1;
    tiles->plain = lay_out(tiles->width, (tiles->height + group - 1) & -group);
    tiles->in_registers = message->transposes
                              ? lay_out(unit * tiles->height, howmany(tiles->width, unit))
                              : tiles->plain;
}

/* ---- Between memory and plain tiles ---- */

/* The host bytes of the covered part's corner, if all of it is valid and nothing watches. */
LANE_INLINE uint8_t *find_directly(const struct tiles *tiles)
{
    struct emu_thread *thread = tiles->thread;
    uint64_t first = tiles->base + tiles->top * tiles->pitch + tiles->left;
    uint64_t size = (tiles->bottom - 1 - tiles->top) * tiles->pitch + tiles->right - tiles->left;
    unsigned kind = tiles->message->action == MESSAGE_LOAD ? EMU_OBSERVE_READS(EMU_SPACE_GLOBAL)
                                                           : EMU_OBSERVE_WRITES(EMU_SPACE_GLOBAL);
    if (thread->watched & kind || size > UINT32_MAX ||
        emu_setup_sparse_at(thread->group->setup, first))
        return NULL;
    for (size_t i = 0; i < restrictions_on(thread->group->setup, tiles->message); i++)
        if (restriction_touches(&thread->group->setup->restrictions[i], first, size))
            return NULL;
    const struct emu_region *region =
        memory_find_again(thread->group->setup->memory, first, region_hint(thread));
    return region && region_holds(region, first, size) ? region->bytes + (first - region->address)
                                                       : NULL;
}

static bool move_checked_row(struct tiles *tiles, uint64_t address, uint16_t slots, size_t size)
{
    struct emu_thread *thread = tiles->thread;
    struct message row = {
        .action = tiles->message->action,
        .is_block = true,
        .is_2d_block = true,
        .address_size = sizeof address,
        .element_size = size,
        .slot_size = size,
        .components = 1,
        .addresses = ROW_ADDRESS,
        .data = slots,
        .result = tiles->message->action == MESSAGE_LOAD ? slots : 0,
    };
    memcpy(register_at(&thread->registers, ROW_ADDRESS), &address, sizeof address);
    uint32_t all = low_bits(tiles->channels->count);
    bool observed = false;
    bool ok = emu_message_access(thread, &row, tiles->channels, all, &observed) ||
              emu_guard_retry(thread, &row, tiles->channels, all, &observed);
    tiles->observed |= observed;
    return ok;
}

LANE_INLINE void copy_rows(uint8_t *to, size_t to_pitch, const uint8_t *from, size_t from_pitch,
                           size_t size, size_t rows)
{
    for (; rows > 0; rows--, to += to_pitch, from += from_pitch)
        copy_bytes(to, from, size);
}

/* `plain` is an offset in struct registers. With no `corner`, the rows are checked. */
LANE_INLINE bool move_tiles(struct tiles *tiles, size_t plain, uint8_t *corner)
{
    size_t rows = tiles->bottom - tiles->top, row = tiles->plain.row;
    for (size_t i = 0; i < tiles->count; i++) {
        int64_t x = tiles->x + (int64_t)i * tiles->width;
        int64_t left = MAX(x, tiles->left), size = MIN(x + tiles->width, tiles->right) - left;
        if (size <= 0)
            continue;
        size_t place = plain + i * tiles->plain.tile + (tiles->top - tiles->y) * row + (left - x);
        uint8_t *slots = register_at(&tiles->thread->registers, place);
        if (corner && tiles->message->action == MESSAGE_LOAD)
            copy_rows(slots, row, corner + (left - tiles->left), tiles->pitch, size, rows);
        else if (corner)
            copy_rows(corner + (left - tiles->left), tiles->pitch, slots, row, size, rows);
        for (int64_t y = tiles->top; !corner && y < tiles->bottom; y++, place += row)
            if (!move_checked_row(tiles, tiles->base + y * tiles->pitch + left, place, size))
                return false;
    }
    return true;
}

/* ---- From a plain tile to the registers ---- */

/* Each dword gets the elements of one column from 2 or 4 rows, which is how dpas takes its B. */
LANE_INLINE void pack_vnni(uint32_t *out, const uint8_t *plain, size_t element, size_t row,
                           size_t rows)
{
    size_t columns = row / element;
    for (size_t y = 0; y < rows; y += 4 / element, out += columns) {
        const uint8_t *bytes = plain + y * row;
        const uint16_t *words = (const uint16_t *)bytes;
        if (element == 2)
            EACH_LANE(columns, out[i] = words[i] | (uint32_t)words[columns + i] << 16);
        else
            EACH_LANE(columns, out[i] = bytes[i] | bytes[row + i] << 8 | bytes[2 * row + i] << 16 |
                                        (uint32_t)bytes[3 * row + i] << 24);
    }
}

LANE_INLINE void transpose(const struct tiles *tiles, uint8_t *out, const uint8_t *plain,
                           size_t unit)
{
    size_t rows = tiles->height, width = tiles->width, row = tiles->plain.row;
    for (size_t x = 0; x < width; x += unit, out += tiles->in_registers.row)
        for (size_t y = 0; y < rows; y++)
            memcpy(out + y * unit, plain + y * row + x, unit);
}

LANE_INLINE void arrange(const struct tiles *tiles, uint8_t *out, const uint8_t *plain)
{
    const struct message *message = tiles->message;
    if (message->transposes && transposed_size(message) == 4)
        transpose(tiles, out, plain, 4);
    else if (message->transposes)
        transpose(tiles, out, plain, message->element_size);
    else if (message->is_vnni && message->element_size == 2)
        pack_vnni((uint32_t *)out, plain, 2, tiles->plain.row, tiles->height);
    else if (message->is_vnni)
        pack_vnni((uint32_t *)out, plain, 1, tiles->plain.row, tiles->height);
    else
        memcpy(out, plain, tiles->plain.tile);
}

/* ---- The message ---- */

/* After a fault the registers are as they were. */
LANE_INLINE bool load(struct tiles *tiles, bool is_empty, uint8_t *corner)
{
    const struct message *message = tiles->message;
    struct registers *registers = &tiles->thread->registers;
    size_t place = corner && !message->transposes && !message->is_vnni ? message->result : PLAIN;
    size_t size = tiles->count * tiles->plain.tile;
    uint8_t *plain = register_at(registers, place), *out = register_at(registers, message->result);
    if (is_empty || (size_t)((tiles->right - tiles->left) * (tiles->bottom - tiles->top)) != size)
        memset(plain, 0, size);
    if (!is_empty && !move_tiles(tiles, place, corner))
        return false;
    if (place != PLAIN)
        return true;
    if (tiles->in_registers.tile != (size_t)(tiles->width * tiles->height))
        memset(out, 0, tiles->count * tiles->in_registers.tile);
    for (size_t i = 0; i < tiles->count; i++)
        arrange(tiles, out + i * tiles->in_registers.tile, plain + i * tiles->plain.tile);
    return true;
}

VECTORISED static enum outcome access_tiles(struct tiles *tiles)
{
    const struct message *message = tiles->message;
    read_request(tiles);
    if (tiles->width > MAX_ROW_SIZE || tiles->count * tiles->in_registers.tile > message->pitch ||
        tiles->count * tiles->plain.tile > MAX_PLAIN_SIZE)
        return emu_fault_instruction(tiles->thread, "a tile that is larger than its registers");
    bool is_empty = tiles->left >= tiles->right || tiles->top >= tiles->bottom;
    uint8_t *corner = is_empty ? NULL : find_directly(tiles);
    bool ok = message->action == MESSAGE_LOAD
                  ? load(tiles, is_empty, corner)
                  : is_empty || move_tiles(tiles, message->data, corner);
    return !ok ? OUTCOME_FAULT : tiles->observed ? OUTCOME_OBSERVED : OUTCOME_NEXT;
}

enum outcome emu_message_access_2d_block(struct emu_thread *thread, const struct message *message,
                                         const struct isa_channels *channels)
{
    return access_tiles(
        &(struct tiles){.thread = thread, .message = message, .channels = channels});
}
