/* Unpacks a capture, which is untrusted, and makes it a program that a server can run. */
#ifndef RUNTIME_CAPTURE_UNPACK_H
#define RUNTIME_CAPTURE_UNPACK_H

#include "base/arena.h"
#include "runtime/capture/manifest.h"

/* Run under this name, from an unpacked capture, igcdbg is its player. */
#define CAPTURE_PLAYER "igcdbg-replay"

struct unpacked {
    const char *device, *program;
    struct manifest manifest;
};

/* `folder` must be private and empty; the caller removes it, after a failure too. All names and
 * sizes are checked before anything is written. The result's parts live in `arena`. */
bool capture_unpack(const char *path, const char *folder, struct arena *arena,
                    struct unpacked *unpacked, struct error *error);
/* Tells a capture, sound or not, from any other file or archive. */
bool capture_has_manifest(const char *path);

#endif
