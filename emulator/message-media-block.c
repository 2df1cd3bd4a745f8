/* Media block messages move a rectangle of a 2-D image's bytes, with no conversion. They serve
 * intel_sub_group_block_read and _write. The first register gives the corner, whose x counts bytes,
 * and the size. In registers, each row is padded to a power of two.
 *
 * Reaching outside the image is legal: a read repeats the texels at the edge, and a write is
 * dropped there. */
#include <sys/param.h>

#include "emulator/image-access.h"

struct block {
    int64_t x, y;
    /* Each is one less in the message. */
    int64_t width, height;
};

static int64_t clamp(int64_t value, int64_t count)
{
    return MIN(MAX(value, 0), count - 1);
}

static bool read_row(struct image_access *access, const struct block *block, int64_t y,
                     uint8_t *row)
{
    const struct image *image = access->image;
    int64_t size = access->format.size, last = 0, first = INT64_MAX;
    uint64_t start = (uint64_t)clamp(y, image->extent[1]) * image->pitch[0];
    for (int64_t i = 0; i < block->width; i++) {
        int64_t x = block->x + i, byte = x & (size - 1);
        x = clamp((x - byte) / size, image->extent[0]) * size + byte;
        row[i] = access->bytes ? access->bytes[start + (uint64_t)x] : 0;
        first = MIN(first, x);
        last = MAX(last, x);
    }
    return image_access_note_read(access, start + (uint64_t)first, (size_t)(last - first + 1));
}

static bool write_row(struct image_access *access, const struct block *block, int64_t y,
                      const uint8_t *row)
{
    const struct image *image = access->image;
    int64_t first = MAX(block->x, 0);
    int64_t end = MIN(block->x + block->width, (int64_t)image->extent[0] * access->format.size);
    return y < 0 || y >= image->extent[1] || first >= end ||
           image_access_write_bytes(access, (uint64_t)y * image->pitch[0] + (uint64_t)first,
                                    row + (first - block->x), (size_t)(end - first));
}

static bool run(struct image_access *access, struct block block, bool writes)
{
    const struct send_fields *send = access->send;
    int64_t pitch = 4;
    while (pitch < block.width)
        pitch *= 2;
    unsigned length = writes ? send->data_length : send->result_length;
    if (writes && !length)
        length = image_payload_length(access) - 1;
    if (access->image->type != IMAGE_2D || pitch * block.height > length * send->gpu->grf_size)
        return image_refuse(access);
    const uint8_t *data = image_payload(access, image_payload_length(access) - length);
    uint8_t *result = register_at(&access->thread->registers, send->result);
    for (int64_t i = 0; i < block.height; i++)
        if (writes ? !write_row(access, &block, block.y + i, data + i * pitch)
                   : !read_row(access, &block, block.y + i, result + i * pitch))
            return false;
    return true;
}

bool emu_run_media_block_message(struct image_access *access)
{
    const int32_t *header = image_payload(access, 0);
    if (!header)
        return image_refuse(access);
    struct block block = {header[0], header[1], (header[2] & 63) + 1, (header[2] >> 16 & 63) + 1};
    return image_access_bind(access, data_port_surface(access->send)) &&
           run(access, block, descriptor_field(access->send, 18, 14) == DATA_PORT_MEDIA_WRITE);
}

bool emu_run_media_block_lsc_message(struct image_access *access)
{
    const int32_t *header = image_payload(access, 0);
    if (!header)
        return image_refuse(access);
    struct block block = {header[5], header[6], (header[7] & 255) + 1, (header[7] >> 8 & 255) + 1};
    return image_access_bind(access, lsc_surface(access->send)) &&
           run(access, block, descriptor_field(access->send, 5, 0) == LSC_STORE_BLOCK_2D);
}
