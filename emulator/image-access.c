/* Texels move by ordinary gathers and scatters, to and from the thread's temporaries, so guards and
 * observers see them as they see any access to global memory. */
#include "emulator/image-access.h"

#include <inttypes.h>

#include "emulator/half.h"
#include "emulator/memory.h"

/* In the temporaries. */
enum {
    ADDRESSES = 64,
    TEXELS = ADDRESSES + EMU_MAX_LANES * sizeof(uint64_t),
};

static const struct isa_channels *channels_of(const struct image_access *access)
{
    return &access->send->decoded->channels;
}

/* What all lanes share is sent unmasked, with whatever the registers hold in the other channels. */
static uint32_t meant_channels(const struct image_access *access)
{
    return channels_of(access)->unmasked ? access->enabled & -access->enabled : access->enabled;
}

bool image_refuse(const struct image_access *access)
{
    emu_fault_instruction(access->thread, "unknown message 0x%" PRIx32 " for an image",
                          access->send->descriptor);
    return false;
}

bool image_access_bind(struct image_access *access, unsigned surface)
{
    const struct emu_setup *setup = access->thread->group->setup;
    const struct image *image =
        setup->images && surface < setup->surface_count ? setup->images[surface] : NULL;
    if (!image) {
        emu_fault_instruction(access->thread, "no image is bound to index %u", surface);
        return false;
    }
    access->surface = surface;
    access->image = image;
    access->kind = image_kind_find(image->type);
    access->format = texel_format_find(image->order, image->channel_type);
    const struct emu_region *region =
        memory_find_again(setup->memory, image->address, region_hint(access->thread));
    uint64_t offset = region ? image->address - region->address : 0;
    bool is_whole = region && setup->surfaces[surface].size <= region->size - offset;
    access->bytes = is_whole ? region->bytes + offset : NULL;
    return true;
}

/* ---- Where texels are ---- */

/* The hardware ignores a coordinate for an axis that the image lacks. */
uint32_t image_access_inside(const struct image_access *access, const struct texel_places *places,
                             uint32_t channels)
{
    for (unsigned axis = 0; axis < access->kind->axes; axis++)
        EACH_CHANNEL (i, channels)
            channels ^= (uint32_t)((uint32_t)places->at[i][axis] >= access->image->extent[axis])
                        << i;
    return channels;
}

static uint64_t offset_of(const struct image_access *access, const int32_t at[3])
{
    uint64_t offset = (uint64_t)at[0] * access->format.size;
    for (unsigned axis = 1; axis < access->kind->axes; axis++)
        offset += (uint64_t)at[axis] * access->image->pitch[axis - 1];
    return offset;
}

static void fault_outside(struct image_access *access, unsigned channel, const int32_t at[3],
                          bool writes)
{
    struct emu_thread *thread = access->thread;
    emu_fault_instruction(thread, "%s outside an image", writes ? "write" : "read");
    struct emu_fault *fault = thread->fault;
    fault->kind = EMU_FAULT_ACCESS;
    if (channels_of(access)->unmasked && thread->registers.active)
        fault->other_lanes = __builtin_popcount(thread->registers.active) - 1;
    else
        fault->lane = channels_of(access)->first + channel;
    fault->access = (struct emu_access){EMU_SPACE_GLOBAL, access->image->address,
                                        access->format.size, .reads = !writes, .writes = writes};
    fault->has_surface = fault->is_outside_image = true;
    fault->surface = access->surface;
    memcpy(fault->texel, at, sizeof fault->texel);
}

bool image_access_check(struct image_access *access, const struct texel_places *places, bool writes)
{
    uint32_t meant = meant_channels(access);
    EACH_CHANNEL (i, meant & ~image_access_inside(access, places, meant)) {
        fault_outside(access, i, places->at[i], writes);
        if (!emu_guard_forgives(access->thread, access->thread->next[-1].offset))
            return false;
    }
    return true;
}

/* ---- Moving them ---- */

/* Moves `size` bytes for each channel, between its address and its slot in the temporaries. */
static bool move(struct image_access *access, enum message_action action, size_t size,
                 bool is_block, uint32_t channels)
{
    struct emu_thread *thread = access->thread;
    const struct message message = {
        .action = action,
        .is_block = is_block,
        .address_size = sizeof(uint64_t),
        .element_size = size,
        .slot_size = size,
        .components = 1,
        .addresses = ADDRESSES,
        .data = TEXELS,
        .result = action == MESSAGE_LOAD ? TEXELS : 0,
        .pitch = (is_block ? 1 : EMU_MAX_LANES) * size,
    };
    bool observed = false;
    bool ok = !channels ||
              emu_message_access(thread, &message, channels_of(access), channels, &observed) ||
              emu_guard_retry(thread, &message, channels_of(access), channels, &observed);
    access->observed |= observed;
    return ok;
}

static bool move_texels(struct image_access *access, enum message_action action,
                        const struct texel_places *places, uint32_t channels)
{
    uint64_t *addresses = register_at(&access->thread->registers, ADDRESSES);
    EACH_CHANNEL (i, channels)
        addresses[i] = access->image->address + offset_of(access, places->at[i]);
    return move(access, action, access->format.size, false, channels);
}

static bool move_block(struct image_access *access, enum message_action action, uint64_t offset,
                       size_t size)
{
    uint64_t *address = register_at(&access->thread->registers, ADDRESSES);
    *address = access->image->address + offset;
    return move(access, action, size, true, low_bits(channels_of(access)->count));
}

/* Reads go straight to the image's bytes. A load is only for those who watch, and for its fault. */
static bool needs_load(const struct image_access *access)
{
    return !access->bytes || access->thread->watched & EMU_OBSERVE_READS(EMU_SPACE_GLOBAL);
}

bool image_access_note_read(struct image_access *access, uint64_t offset, size_t size)
{
    return !needs_load(access) || move_block(access, MESSAGE_LOAD, offset, size);
}

bool image_access_write_bytes(struct image_access *access, uint64_t offset, const uint8_t *bytes,
                              size_t size)
{
    memcpy(register_at(&access->thread->registers, TEXELS), bytes, size);
    return move_block(access, MESSAGE_STORE, offset, size);
}

bool image_access_read(struct image_access *access, const struct texel_places *places,
                       uint32_t channels, union colour colours[EMU_MAX_LANES])
{
    static const uint8_t border[TEXEL_MAX_SIZE];
    uint32_t inside = image_access_inside(access, places, channels);
    if (needs_load(access) &&
        !move_texels(access, MESSAGE_LOAD, places, inside & meant_channels(access)))
        return false;
    EACH_CHANNEL (i, channels)
        colours[i] =
            texel_decode(&access->format, access->bytes && inside >> i & 1
                                              ? access->bytes + offset_of(access, places->at[i])
                                              : border);
    return true;
}

bool image_access_write(struct image_access *access, const struct texel_places *places,
                        const union colour colours[EMU_MAX_LANES])
{
    uint8_t *texels = register_at(&access->thread->registers, TEXELS);
    uint32_t inside = image_access_inside(access, places, access->enabled);
    EACH_CHANNEL (i, inside)
        texel_encode(&access->format, &colours[i], texels + i * access->format.size);
    return move_texels(access, MESSAGE_STORE, places, inside);
}

/* ---- Registers ---- */

unsigned image_payload_length(const struct image_access *access)
{
    return descriptor_field(access->send, 28, 25) + access->send->data_length;
}

const void *image_payload(const struct image_access *access, unsigned index)
{
    const struct send_fields *send = access->send;
    unsigned first_length = descriptor_field(send, 28, 25), grf_size = send->gpu->grf_size;
    if (index >= image_payload_length(access))
        return NULL;
    return register_at(&access->thread->registers,
                       index < first_length
                           ? send->first_payload + index * grf_size
                           : send->second_payload + (index - first_length) * grf_size);
}

void image_put_result(const struct image_access *access, const union colour colours[EMU_MAX_LANES],
                      unsigned components, unsigned pitch, bool has_16_bits)
{
    const struct send_fields *send = access->send;
    bool is_integer = texel_format_is_integer(&access->format);
    unsigned end = send->result_length * send->gpu->grf_size;
    for (unsigned at = 0; components && at + pitch <= end; components &= components - 1) {
        unsigned component = __builtin_ctz(components);
        void *slots = register_at(&access->thread->registers, send->result + at);
        EACH_CHANNEL (i, access->enabled)
            if (!has_16_bits)
                ((uint32_t *)slots)[i] = colours[i].bits[component];
            else if (is_integer)
                ((uint16_t *)slots)[i] = colours[i].bits[component];
            else
                ((uint16_t *)slots)[i] = emu_half_from_double(colours[i].real[component]);
        at += pitch;
    }
}
