/* Whole files and folders. Every error names the path. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"

/* No input file may be larger. */
#define FILE_SIZE_LIMIT ((size_t)1 << 30)

/* Appends a regular file's bytes to `contents`. */
bool file_read(const char *path, struct buffer *contents, struct error *error);
/* The same for at most `size` bytes from `offset` on. */
bool file_read_part(const char *path, uint64_t offset, size_t size, struct buffer *contents,
                    struct error *error);
/* Replaces the file whole, or leaves it as it was. */
bool file_write(const char *path, const void *bytes, size_t size, struct error *error);
/* Writes all the bytes to a descriptor; on failure errno says why. */
bool file_write_all(int descriptor, const void *bytes, size_t size);
/* Makes the folder and those above it, as far as it can; errno says why the last was not made. */
bool file_make_folders(const char *path, unsigned mode);
/* Makes a folder under $TMPDIR that only this user can enter. The caller frees the path. */
char *file_make_private_folder(struct error *error);
ARRAY_STRUCT(file_paths, const char *);
/* The paths of the entries whose names match a shell pattern, in no order and without "." and "..".
 * A folder that is NULL or cannot be read has none. If memory runs out, `arena` says so. */
struct file_paths file_list(const char *folder, const char *pattern, struct arena *arena);
/* Removes a folder with all that it holds, following no symbolic link. */
void file_remove_tree(const char *path);
/* Looks in PATH as a shell does; NULL if it is not there. Symbolic links stay as they are: a
 * virtual environment's Python is a link that leads out. */
char *file_find_program(const char *program, struct arena *arena);
/* Whether both exist and are one file, by whatever links. */
bool file_is_same(const char *path, const char *other);
/* The part of `path` after its last slash. */
const char *file_base_name(const char *path);

#endif
