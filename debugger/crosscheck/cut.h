/* Captures one work-group of a launch, for a bug report. */
#ifndef DEBUGGER_CROSSCHECK_CUT_H
#define DEBUGGER_CROSSCHECK_CUT_H

#include "debugger/crosscheck/examination.h"
#include "runtime/capture/recorder.h"

/* Of the memory, only what that work-group touches in either build is kept; the rest is zeros. A
 * difference between work-groups needs them all. The sandbox is of no use afterwards. */
void cut_record(const struct examination *examination, struct recorder *recorder);

#endif
