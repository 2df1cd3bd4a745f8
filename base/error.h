/* The one error convention: a fallible function returns false or NULL and leaves a sentence in
 * the caller's struct error. Reporting allocates nothing, so it cannot fail. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* The type of a local `struct name` on which `name_deinit` is called when it goes out of scope:
 * `SCOPED(buffer) text = {0};`. A goto or a longjmp must not jump past it. */
#define SCOPED(name) __attribute__((cleanup(name##_deinit))) struct name

struct error {
    char message[2048];
};

/* Use these through the macros below. A message that is too long is cut. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_context(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_failed(void)
{
    return false;
}

/* Each yields false, for "return error_set(...)". They are macros so that static analysis sees
 * that value. */
#define error_set(...) (error_format(__VA_ARGS__), error_failed())
/* The text, a colon and errno's meaning. */
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_failed())
/* Puts the text and a colon before the message that is already there. */
#define error_context(...) (error_format_context(__VA_ARGS__), error_failed())
#define error_no_memory(error) error_set(error, "out of memory")

#endif
