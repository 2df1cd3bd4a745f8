/* Reports on standard output, in the Test Anything Protocol: one test for each script. */
#ifndef CLI_SCRIPT_TAP_H
#define CLI_SCRIPT_TAP_H

#include "cli/script/run.h"

/* Whether every command ran to its end, and whether each also printed what was expected. */
bool tap_run_is_complete(const struct script_run *run);
bool tap_run_passed(const struct script_run *run);

/* `directive` may be NULL. */
void tap_print_result(size_t number, const char *path, bool passed, const char *directive);
/* Each line of the text, as a comment. */
void tap_print_comment(const char *format, ...) PRINTF_LIKE(1, 2);
/* Why a run did not pass: for each command that failed, expected beside actual. */
void tap_explain(const struct script_run *run);

#endif
