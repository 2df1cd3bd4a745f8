/* Images and samplers, as the driver describes them to the GPU: what a surface state and a sampler
 * state hold. An image here is always linear in memory, and has no mipmaps. */
#ifndef ISA_IMAGE_H
#define ISA_IMAGE_H

#include "base/buffer.h"
#include "base/error.h"
#include "isa/texel.h"

/* OpenCL's numbers. */
enum image_type {
    IMAGE_2D = 0x10f1,
    IMAGE_3D,
    IMAGE_2D_ARRAY,
    IMAGE_1D,
    IMAGE_1D_ARRAY,
    IMAGE_1D_BUFFER,
};

/* Intel's limits, in texels. */
#define IMAGE_MAX_EXTENT 16384
#define IMAGE_MAX_DEPTH 2048
#define IMAGE_MAX_LAYERS 2048
#define IMAGE_MAX_BUFFER_TEXELS (1 << 27)
/* Of a kernel: its images of each access, and its samplers. */
#define IMAGE_MAX_ARGUMENTS 128
#define IMAGE_MAX_SAMPLERS 16

struct image_kind {
    enum image_type type;
    /* As in OpenCL C, such as "image2d_array_t". */
    const char *name;
    /* How many coordinates a texel has. In an array, the last one is its layer. */
    unsigned axes;
    bool is_array;
    uint32_t max_extent[3];
};

/* NULL if there is none. */
const struct image_kind *image_kind_find(uint32_t type);
const struct image_kind *image_kind_named(const char *name);

/* It has no padding, and is sent as its bytes. */
struct image {
    uint64_t address;
    /* Bytes from one texel to the next along axes 1 and 2. */
    uint64_t pitch[2];
    /* Texels along each axis; 1 for an axis that it lacks. */
    uint32_t extent[3];
    /* An enum image_type, and the two codes of a texel format. */
    uint32_t type, order, channel_type;
};

/* The functions below need an image that has passed this. */
bool image_check(const struct image *image, struct error *error);
/* Bytes from the start of its first texel to the end of its last. */
uint64_t image_span(const struct image *image);
/* Of a texel, which need not be inside, from the image's address. */
int64_t image_offset(const struct image *image, const int32_t texel[3]);
/* The texel that has the byte at that offset; false if none has. */
bool image_find_texel(const struct image *image, int64_t offset, int32_t texel[3]);
/* Turns an API's pitches for memory that a box is copied to or from into those of axes 1 and 2: the
 * layers of a 1-D array are a slice pitch apart. 0 stays 0. */
void image_adapt_pitches(const struct image *image, size_t *row_pitch, size_t *slice_pitch);
/* Appends, say, "image2d_t, 640 x 480, RGBA UNORM_INT8". */
void image_describe(const struct image *image, struct buffer *text);

/* The numbers that IGC's library expects in a kernel's payload. */
enum sampler_addressing {
    ADDRESSING_NONE,
    /* To the border colour. */
    ADDRESSING_CLAMP,
    ADDRESSING_CLAMP_TO_EDGE,
    ADDRESSING_REPEAT,
    ADDRESSING_MIRRORED_REPEAT,
    ADDRESSING_COUNT,
};

/* OpenCL's, such as "CLAMP_TO_EDGE". */
extern const char *const sampler_addressing_names[ADDRESSING_COUNT];

/* It is sent as its bytes too. */
struct sampler {
    uint32_t addressing, is_normalized, is_linear;
};

#endif
