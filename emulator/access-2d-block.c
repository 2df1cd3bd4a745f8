/* Two-dimensional block messages, which move a tile of a matrix. Each row of the tile becomes one
 * ordinary block access, so that it is checked and observed like any other. Elements outside the
 * matrix read as zeros and are not written: code relies on that at the edges. */
#include <string.h>
#include <sys/param.h>

#include "emulator/thread.h"

/* The message's payload. Sizes are one less than their true values. */
struct tile_request {
    uint64_t base;
    uint32_t width_in_bytes, height, pitch;
    /* In elements. */
    int32_t x, y;
    uint8_t tile_width, tile_height, tile_count;
};

/* Places in the temporaries, for one row's address and bytes, and for what a load has so far. */
enum {
    ROW_ADDRESS = 64,
    ROW = 128,
    MAX_ROW_SIZE = 256,
    LOADED = ROW + MAX_ROW_SIZE,
    MAX_TILES_SIZE = 32 * MAX_GRF_SIZE,
};

struct tiles {
    struct emu_thread *thread;
    const struct message *message;
    const struct isa_channels *channels;
    struct tile_request request;
    /* In the registers: the bytes from each element to the next across and down, and of a tile. */
    size_t across, down, size;
    bool observed;
};

static size_t power_of_two_from(size_t number)
{
    size_t power = 1;
    while (power < number)
        power *= 2;
    return power;
}

/* A row in the registers has a power of two of elements, and each tile begins in a new register. */
static void lay_out(struct tiles *tiles)
{
    size_t element = tiles->message->element_size;
    size_t width = tiles->request.tile_width + 1U, height = tiles->request.tile_height + 1U;
    bool transposes = tiles->message->transposes;
    size_t row = power_of_two_from(transposes ? height : width) * element;
    tiles->across = transposes ? row : element;
    tiles->down = transposes ? element : row;
    tiles->size = (row * (transposes ? width : height) + MAX_GRF_SIZE - 1) & -MAX_GRF_SIZE;
}

static bool move_row(struct tiles *tiles, uint64_t address, uint8_t *slots, size_t count)
{
    struct emu_thread *thread = tiles->thread;
    size_t element = tiles->message->element_size;
    bool loads = tiles->message->action == MESSAGE_LOAD, observed = false;
    struct message row = {
        .action = tiles->message->action,
        .is_block = true,
        .address_size = sizeof address,
        .element_size = count * element,
        .slot_size = count * element,
        .components = 1,
        .addresses = ROW_ADDRESS,
        .data = ROW,
        .result = loads ? ROW : 0,
    };
    uint8_t *bytes = register_at(&thread->registers, ROW);
    memcpy(register_at(&thread->registers, ROW_ADDRESS), &address, sizeof address);
    for (size_t i = 0; !loads && i < count; i++)
        memcpy(bytes + i * element, slots + i * tiles->across, element);
    uint32_t all = low_bits(tiles->channels->count);
    if (!emu_message_access(thread, &row, tiles->channels, all, &observed) &&
        !emu_guard_retry(thread, &row, tiles->channels, all, &observed))
        return false;
    for (size_t i = 0; loads && i < count; i++)
        memcpy(slots + i * tiles->across, bytes + i * element, element);
    tiles->observed |= observed;
    return true;
}

static bool move_tile(struct tiles *tiles, int64_t x, int64_t y, uint8_t *slots)
{
    const struct tile_request *request = &tiles->request;
    int64_t element = tiles->message->element_size;
    int64_t columns = (request->width_in_bytes + INT64_C(1)) / element;
    int64_t left = MAX(x, 0), right = MIN(x + request->tile_width + 1, columns);
    int64_t top = MAX(y, 0), bottom = MIN(y + request->tile_height, request->height);
    for (int64_t row = top; left < right && row <= bottom; row++) {
        uint64_t address = request->base + row * (request->pitch + UINT64_C(1)) + left * element;
        uint8_t *first = slots + (row - y) * tiles->down + (left - x) * tiles->across;
        if (!move_row(tiles, address, first, right - left))
            return false;
    }
    return true;
}

enum outcome emu_message_access_2d_block(struct emu_thread *thread, const struct message *message,
                                         const struct isa_channels *channels)
{
    struct tiles tiles = {.thread = thread, .message = message, .channels = channels};
    memcpy(&tiles.request, register_at(&thread->registers, message->addresses),
           sizeof tiles.request);
    lay_out(&tiles);
    bool loads = message->action == MESSAGE_LOAD;
    size_t count = (tiles.request.tile_count & 15) + 1U, total = count * tiles.size;
    int64_t width = tiles.request.tile_width + 1;
    if (width * message->element_size > MAX_ROW_SIZE || total > message->pitch ||
        total > MAX_TILES_SIZE)
        return emu_fault_instruction(thread, "a tile that is larger than its registers");

    uint8_t *slots = register_at(&thread->registers, loads ? LOADED : message->data);
    if (loads)
        memset(slots, 0, total);
    /* The offset holds two signed numbers of 10 bits. */
    int64_t x = (int64_t)tiles.request.x + ((int32_t)((uint32_t)message->offset << 22) >> 22);
    int64_t y = (int64_t)tiles.request.y + (message->offset >> 10);
    for (size_t i = 0; i < count; i++, x += width)
        if (!move_tile(&tiles, x, y, slots + i * tiles.size))
            return OUTCOME_FAULT;
    if (loads)
        memcpy(register_at(&thread->registers, message->result), slots, total);
    return tiles.observed ? OUTCOME_OBSERVED : OUTCOME_NEXT;
}
