/* What the messages for images share: their payloads, and the way to the texels. */
#ifndef EMULATOR_IMAGE_ACCESS_H
#define EMULATOR_IMAGE_ACCESS_H

#include "emulator/thread.h"

/* The state of one message while it is run. */
struct image_access {
    struct emu_thread *thread;
    const struct send_fields *send;
    uint32_t enabled;
    unsigned surface;
    const struct image *image;
    const struct image_kind *kind;
    struct texel_format format;
    /* Its first texel; NULL if its memory has been freed. */
    const uint8_t *bytes;
    /* The observer has asked for a stop. */
    bool observed;
};

/* A texel's coordinates, for each channel. */
struct texel_places {
    int32_t at[EMU_MAX_LANES][3];
};

/* Those that can fail return false after a fault. This one fills in the members after `enabled`. */
bool image_access_bind(struct image_access *access, unsigned surface);
/* Those of the channels whose texel is in the image. */
uint32_t image_access_inside(const struct image_access *access, const struct texel_places *places,
                             uint32_t channels);
/* The hardware drops a write outside an image, and reads zeros there. Where the language does not
 * allow for that, this makes it a fault. */
bool image_access_check(struct image_access *access, const struct texel_places *places,
                        bool writes);
/* A texel outside the image reads as one of zero bytes, which is the border colour. */
bool image_access_read(struct image_access *access, const struct texel_places *places,
                       uint32_t channels, union colour colours[EMU_MAX_LANES]);
/* For the enabled channels whose texel is inside. */
bool image_access_write(struct image_access *access, const struct texel_places *places,
                        const union colour colours[EMU_MAX_LANES]);

/* For at most 256 bytes inside the image, on behalf of the whole thread. The first tells those who
 * watch of a read from `bytes`. */
bool image_access_note_read(struct image_access *access, uint64_t offset, size_t size);
bool image_access_write_bytes(struct image_access *access, uint64_t offset, const uint8_t *bytes,
                              size_t size);

/* A send's two payloads count as one. NULL if register `index` is past their end. */
const void *image_payload(const struct image_access *access, unsigned index);
unsigned image_payload_length(const struct image_access *access);
/* Writes the components in the mask to the result, `pitch` bytes apart, for as long as it lasts. */
void image_put_result(const struct image_access *access, const union colour colours[EMU_MAX_LANES],
                      unsigned components, unsigned pitch, bool has_16_bits);

/* Each runs a message, of which `access` has the first three members. */
typedef bool image_handler(struct image_access *access);
image_handler emu_run_sampler_message, emu_run_typed_message, emu_run_typed_lsc_message,
    emu_run_media_block_message, emu_run_media_block_lsc_message;
/* Records a fault for a message that is not emulated. */
bool image_refuse(const struct image_access *access);

#endif
