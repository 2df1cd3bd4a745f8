#include "config.h"

#include "inspect/decoder.h"

#ifdef HAVE_EMULATOR
#include "emulator/disassembler.h"
#endif

const char **decoder_run(const struct gpu *device, const uint8_t *code, size_t size,
                         struct arena *arena, struct error *error)
{
#ifdef HAVE_EMULATOR
    struct listing listing = {
        .gpu = gpu_for_decoding(device),
        .code = code,
        .size = size - size % DECODER_ALIGNMENT,
        .texts = arena_alloc(arena, size / DECODER_ALIGNMENT + 2, sizeof(char *)),
        .arena = arena,
    };
    if (!listing.texts)
        error_no_memory(error);
    else if (!device->name)
        error_format(error, "no file names its device");
    else if (!listing.gpu)
        error_format(error, "igcdbg has no decoder for %s", device->name);
    else if (emu_disassemble(&listing, error))
        return listing.texts;
#else
    (void)device, (void)code, (void)size, (void)arena;
    error_format(error, "this igcdbg was built without libiga");
#endif
    return NULL;
}
