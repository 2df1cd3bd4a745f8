/* Plays an unpacked capture. It stands in for the program that was captured: a client of the
 * server, which asks for the same memory, at the same addresses, and the same launches. So running,
 * checking and debugging a capture need nothing of their own. */
#ifndef RUNTIME_CAPTURE_PLAYER_H
#define RUNTIME_CAPTURE_PLAYER_H

#include "base/error.h"

/* Prints a line for each launch. Fails if the capture cannot be played to its end; `differs` is set
 * if a launch failed, or left other bytes than it did when it was captured. */
bool capture_play(const char *folder, bool *differs, struct error *error);

#endif
