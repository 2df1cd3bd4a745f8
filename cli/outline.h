/* A JSON object as text for a person: one field on each line, and an array of objects as a table.
 * A number whose key ends in "offset" is in hex. */
#ifndef CLI_OUTLINE_H
#define CLI_OUTLINE_H

#include <jansson.h>
#include <stdbool.h>

/* In a table, an object may have one array of objects, as its last field: that gives a row for each
 * of them. False, after a complaint, if memory ran out. */
bool outline_print(json_t *object);

#endif
