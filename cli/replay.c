#include "cli/replay.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "runtime/capture/format.h"
#include "runtime/capture/player.h"
#include "runtime/capture/unpack.h"

bool replay_open(struct replay *replay, const char *path, const char **device, struct error *error)
{
    struct unpacked unpacked;
    replay->folder = file_make_private_folder(error);
    if (!replay->folder)
        return false;
    replay->descriptor = open(replay->folder, O_PATH | O_CLOEXEC);
    if (!capture_unpack(path, replay->folder, &replay->arena, &unpacked, error))
        return false;
    if (*device && strcmp(*device, unpacked.device) != 0)
        return error_set(error, "%s holds code for %s, which cannot run on %s", path,
                         unpacked.device, *device);
    *device = unpacked.device;
    replay->manifest = unpacked.manifest;
    replay->arguments[0] = (char *)unpacked.program;
    replay->sources = arena_printf(&replay->arena, "/proc/%d/fd/%d/" CAPTURE_SOURCES, (int)getpid(),
                                   replay->descriptor);
    return replay->sources || error_no_memory(error);
}

void replay_close(struct replay *replay)
{
    if (replay->folder) {
        close(replay->descriptor);
        file_remove_tree(replay->folder);
    }
    free(replay->folder);
    arena_deinit(&replay->arena);
}

bool replay_is_player(const char *program)
{
    return strcmp(file_base_name(program), CAPTURE_PLAYER) == 0;
}

int replay_play(char *program)
{
    struct error error;
    bool differs;
    if (!capture_play(dirname(program), &differs, &error))
        return command_complain("%s", error.message);
    return differs ? EXIT_FINDING : EXIT_FINE;
}
