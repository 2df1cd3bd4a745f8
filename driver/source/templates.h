/* Traces the lines of generated source back to the template that they were written in: an
 * f-string, a text for str.format, %, Mako or Jinja, or one that was put inside another. */
#ifndef DRIVER_SOURCE_TEMPLATES_H
#define DRIVER_SOURCE_TEMPLATES_H

#include "driver/source/origin.h"

/* Sets `written_in` for the lines of `origin` that fit a template. All of a template's lines must
 * be in the source, in order, and no equally likely one may fit. */
void templates_trace(const struct evidence_list *evidence, const struct bare_text *source,
                     struct source_origin *origin);

#endif
