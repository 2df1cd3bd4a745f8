/* What "run --replay" and "gdb --replay" share. The program that they start is igcdbg itself, under
 * another name, which plays the capture. */
#ifndef CLI_REPLAY_H
#define CLI_REPLAY_H

#include "base/arena.h"
#include "runtime/capture/manifest.h"

/* A zeroed struct has nothing open. */
struct replay {
    /* The program, and then NULL. */
    char *arguments[2];
    /* The folder under which the sources have their own paths, by a name that needs no quoting. */
    const char *sources;
    struct manifest manifest;

    char *folder;
    int descriptor;
    struct arena arena;
};

/* Unpacks the capture in a private folder. `*device` becomes the capture's; one that the user chose
 * must be that. Close it after a failure too. */
bool replay_open(struct replay *replay, const char *path, const char **device, struct error *error);
void replay_close(struct replay *replay);

/* Given argv[0]. The second returns the exit status. */
bool replay_is_player(const char *program);
int replay_play(char *program);

#endif
