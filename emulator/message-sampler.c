/* Messages to the sampler, which serves most calls of read_image. The descriptor:
 *
 *     30  results have 16 bits        19     a header comes first    16:12  kind of message
 *     29  parameters have 16 bits     18:17  how many channels       11:8   sampler
 *                                                                    7:0    binding table index
 *
 * Each parameter has registers of its own, and those that are left off the end are zero. */
#include "emulator/filter.h"
#include "emulator/half.h"

/* The dwords of the header. The first has the components that are left out in bits 15:12, and
 * offsets for the coordinates, which OpenCL C cannot ask for, below those. */
enum {
    HEADER_CONTROL = 2,
    HEADER_SAMPLERS = 3,
};

/* Bit 0 of the samplers' address tells which heap it is in. There is only one here. */
#define SAMPLER_ADDRESS_FLAGS 31U
/* The kind of message that a fence for images sends. There is no cache here. */
#define FLUSH_CACHE 0x1f

struct request {
    struct image_access *access;
    const uint32_t *header;
    /* For each coordinate, which parameter it is. */
    const uint8_t *parameters;
    union colour colours[EMU_MAX_LANES];
};

/* In registers, for each parameter or each component of the result. */
static unsigned vector_length(const struct send_fields *send, bool has_16_bits)
{
    return descriptor_field(send, 18, 17) == 2 && !has_16_bits ? 2 : 1;
}

static bool has_short_parameters(const struct request *request)
{
    return descriptor_field(request->access->send, 29, 29);
}

/* NULL if it is left off. */
static const void *coordinate(const struct request *request, unsigned axis)
{
    unsigned length = vector_length(request->access->send, has_short_parameters(request));
    unsigned first = (request->header != NULL) + request->parameters[axis] * length;
    return first + length <= image_payload_length(request->access)
               ? image_payload(request->access, first)
               : NULL;
}

static const struct sampler *find_sampler(const struct request *request)
{
    struct emu_thread *thread = request->access->thread;
    const struct emu_setup *setup = thread->group->setup;
    uint32_t table = request->header ? request->header[HEADER_SAMPLERS] : 0;
    uint32_t index = (table & ~SAMPLER_ADDRESS_FLAGS) / EMU_SAMPLER_STATE_SIZE +
                     descriptor_field(request->access->send, 11, 8);
    if (index < setup->sampler_count && setup->samplers[index])
        return setup->samplers[index];
    emu_fault_instruction(thread, "no sampler is bound to index %u", index);
    return NULL;
}

static bool sample(struct request *request)
{
    const struct sampler *sampler = find_sampler(request);
    struct sample_points points;
    bool is_short = has_short_parameters(request);
    for (unsigned axis = 0; axis < 3; axis++) {
        const void *slots = coordinate(request, axis);
        EACH_CHANNEL (i, request->access->enabled)
            points.at[i][axis] = !slots     ? 0
                                 : is_short ? emu_half_to_float(((const uint16_t *)slots)[i])
                                            : ((const float *)slots)[i];
    }
    return sampler && emu_filter(request->access, sampler, &points, request->colours);
}

/* IGC also loads for CLK_ADDRESS_CLAMP, so a texel outside the image is no fault. */
static bool load(struct request *request)
{
    struct image_access *access = request->access;
    struct texel_places places;
    bool is_short = has_short_parameters(request);
    for (unsigned axis = 0; axis < 3; axis++) {
        const void *slots = coordinate(request, axis);
        EACH_CHANNEL (i, access->enabled)
            places.at[i][axis] = !slots     ? 0
                                 : is_short ? ((const int16_t *)slots)[i]
                                            : ((const int32_t *)slots)[i];
    }
    return image_access_read(access, &places, access->enabled, request->colours);
}

/* Its extent along each axis, and its number of mipmap levels. */
static bool give_size(struct request *request)
{
    const uint32_t *extent = request->access->image->extent;
    EACH_CHANNEL (i, request->access->enabled)
        request->colours[i] = (union colour){.bits = {extent[0], extent[1], extent[2], 1}};
    return true;
}

/* An image has one level, so the level of detail is skipped. */
static const struct kind {
    unsigned code;
    bool (*run)(struct request *request);
    uint8_t parameters[3];
} kinds[] = {
    {0x02, sample, {1, 2, 3}}, /* sample_l */
    {0x18, sample, {0, 1, 2}}, /* sample_lz */
    {0x07, load, {0, 1, 3}},   /* ld */
    {0x1a, load, {0, 1, 2}},   /* ld_lz */
    {0x0a, give_size, {0}},    /* resinfo */
};

static const struct kind *find_kind(const struct send_fields *send)
{
    unsigned width = descriptor_field(send, 18, 17);
    bool has_room = send->decoded->channels.count * 4 <= width * send->gpu->grf_size;
    for (size_t i = 0; has_room && width < 3 && i < COUNT_OF(kinds); i++)
        if (kinds[i].code == descriptor_field(send, 16, 12))
            return &kinds[i];
    return NULL;
}

bool emu_run_sampler_message(struct image_access *access)
{
    const struct send_fields *send = access->send;
    if (descriptor_field(send, 16, 12) == FLUSH_CACHE)
        return true;
    const struct kind *kind = find_kind(send);
    struct request request;
    request.access = access;
    request.header = descriptor_field(send, 19, 19) ? image_payload(access, 0) : NULL;
    uint32_t control = request.header ? request.header[HEADER_CONTROL] : 0;
    if (!kind || control & low_bits(12))
        return image_refuse(access);
    request.parameters = kind->parameters;
    if (!image_access_bind(access, data_port_surface(send)) || !kind->run(&request))
        return false;
    bool is_short = descriptor_field(send, 30, 30);
    image_put_result(access, request.colours, ~control >> 12 & 15,
                     vector_length(send, is_short) * send->gpu->grf_size, is_short);
    return true;
}
