/* Typed messages read and write an image's texels by integer coordinates, converting each. They
 * serve write_image, and on bmg read_image for a read_write image. The payload has as many
 * coordinates as the code needs, and then the components to write, each in registers of its own.
 *
 * Up to dg2 they go to the data port dc1, for 8 channels (see message-data-port.c); bits 11:8 are
 * the components that are left out. From bmg on they are "quad" operations of the load/store
 * cache's tgm (see message-lsc.c). */
#include "emulator/image-access.h"

static void read_places(const struct image_access *access, unsigned first, unsigned end,
                        unsigned length, struct texel_places *places)
{
    for (unsigned axis = 0; axis < 3; axis++, first += length) {
        const int32_t *slots = first + length <= end ? image_payload(access, first) : NULL;
        EACH_CHANNEL (i, access->enabled)
            places->at[i][axis] = slots ? slots[i] : 0;
    }
}

static void read_colours(const struct image_access *access, unsigned first, unsigned length,
                         union colour colours[EMU_MAX_LANES])
{
    for (unsigned component = 0; component < 4; component++) {
        const uint32_t *slots = image_payload(access, first + component * length);
        EACH_CHANNEL (i, access->enabled)
            colours[i].bits[component] = slots[i];
    }
}

/* OpenCL C writes whole texels only. */
static bool run(struct image_access *access, bool writes, unsigned components, unsigned header)
{
    unsigned grf_size = access->send->gpu->grf_size, total = image_payload_length(access);
    unsigned length = (access->send->decoded->channels.count * 4 + grf_size - 1) / grf_size;
    unsigned data_length = writes ? 4 * length : 0;
    if ((writes && components != 15) || total < header + length + data_length)
        return image_refuse(access);
    struct texel_places places;
    union colour colours[EMU_MAX_LANES];
    read_places(access, header, total - data_length, length, &places);
    if (!image_access_check(access, &places, writes))
        return false;
    if (writes) {
        read_colours(access, total - data_length, length, colours);
        return image_access_write(access, &places, colours);
    }
    if (!image_access_read(access, &places, access->enabled, colours))
        return false;
    image_put_result(access, colours, components, length * grf_size, false);
    return true;
}

bool emu_run_typed_message(struct image_access *access)
{
    const struct send_fields *send = access->send;
    return image_access_bind(access, data_port_surface(send)) &&
           run(access, descriptor_field(send, 18, 14) == DATA_PORT_TYPED_WRITE,
               descriptor_field(send, 11, 8) ^ 15, descriptor_field(send, 19, 19));
}

bool emu_run_typed_lsc_message(struct image_access *access)
{
    struct send_fields send = *access->send;
    struct message message = {0};
    if (!emu_message_decode_lsc(&message, &send) || message.action > MESSAGE_STORE ||
        message.base != BASE_SURFACE || message.element_size != 4 || message.address_size != 4)
        return image_refuse(access);
    return image_access_bind(access, message.surface) &&
           run(access, message.action == MESSAGE_STORE, message.components, 0);
}
