#include "igc-dump/dump-folder.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/packed.h"
#include "base/text.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/dump-label.h"

struct entry {
    struct dump_name name;
    struct dump_name original; /* from the file's heading; its `text` is null if there is none */
    const char *left_out;      /* the reason; null if it is kept */
    bool is_named;
};

struct lister {
    struct dump_folder *folder;
    struct arena *arena;
    ARRAY(struct entry) entries;
};

static const char *path_of(const struct lister *lister, const char *text)
{
    const char *path = arena_printf(lister->arena, "%s/%s", lister->folder->path, text);
    return path ? path : "";
}

/* An ELF file of machine x86-64 is IGC's only if its DWARF says so. */
static enum dump_kind kind_of_file(const char *path, const struct buffer *start)
{
    enum dump_kind kind =
        start->size ? dump_kind_of_bytes(start->data, start->size) : DUMP_KIND_COUNT;
    SCOPED(elf_file) elf = {0};
    struct error ignored;
    bool is_other = kind == DUMP_ELF &&
                    dump_read_elf(&(struct dump_file){.path = path}, &elf, &ignored) &&
                    !debug_elf_is_from_igc(&elf);
    return is_other ? DUMP_KIND_COUNT : kind;
}

/* Other programs use suffixes such as `.bin` and `.asm` too, so the contents must confirm them. */
static bool is_ambiguous(const struct dump_name *name)
{
    return !name->is_from_igc && (name->kind == DUMP_ASM || name->kind == DUMP_DBG ||
                                  name->kind == DUMP_ELF || name->kind == DUMP_BINARY);
}

static bool is_renamed_ir(const struct dump_name *name)
{
    return !name->is_from_igc && text_ends_with(name->plain, ".ll");
}

/* Reads the file as if it were called `plain`. */
static void rename_as(struct lister *lister, struct dump_name *name, const char *plain)
{
    struct dump_name renamed;
    if (!plain || !dump_name_parse(plain, lister->arena, &renamed))
        return;
    renamed.text = name->text;
    renamed.copy = name->copy;
    *name = renamed;
}

/* For what is left of `k.txt` or `k_elf.txt`. */
static void restore_suffix(struct lister *lister, struct dump_name *name, enum dump_kind kind)
{
    const char *suffix = dump_kind_suffix(kind);
    size_t length = strlen(name->plain);
    if (text_ends_with(name->plain, suffix + 1) && length > strlen(suffix) &&
        strchr("_-", name->plain[length - strlen(suffix)]))
        length -= strlen(suffix);
    rename_as(lister, name,
              arena_printf(lister->arena, "%.*s%s", (int)length, name->plain, suffix));
}

static void look_inside(struct lister *lister, struct entry *entry)
{
    struct dump_name *name = &entry->name, *original = &entry->original;
    const char *path = path_of(lister, name->text);
    SCOPED(buffer) start = {0};
    struct error ignored;
    if (!file_read_part(path, 0, DUMP_START_SIZE, &start, &ignored))
        buffer_truncate(&start, 0);
    enum dump_kind kind = kind_of_file(path, &start);
    const char *heading = dump_take_heading(&(char *){(char *)start.data});
    if (heading && dump_name_parse(heading, lister->arena, original) && original->is_from_igc) {
        if (name->is_from_igc)
            rename_as(lister, name,
                      arena_printf(lister->arena, "%s%s", name->module,
                                   original->plain + strlen(original->module)));
        else if (name->kind == DUMP_KIND_COUNT && !original->is_function)
            dump_name_set_kind(name, original->kind);
    } else if (name->has_lost_suffix && kind != DUMP_KIND_COUNT) {
        restore_suffix(lister, name, kind);
    } else if (kind != DUMP_KIND_COUNT || is_ambiguous(name)) {
        dump_name_set_kind(name, kind);
    } else if (name->is_from_igc && !strchr(name->plain + strlen(name->module), '.') &&
               (name->label || strcmp(name->plain, name->module) == 0)) {
        entry->left_out = "neither its name nor its contents show what it is";
    }
}

static void add_file(struct lister *lister, const char *text)
{
    const char *named = lister->folder->named_text;
    struct entry entry = {.is_named = named && strcmp(text, named) == 0};
    struct dump_name *name = &entry.name;
    if (!dump_name_parse(text, lister->arena, name))
        return;
    if (!named && !name->is_from_igc && lister->folder->search->read_other)
        ARRAY_APPEND(lister->arena, &lister->folder->others, path_of(lister, text));
    if (name->has_lost_suffix || is_ambiguous(name) || is_renamed_ir(name) ||
        (entry.is_named && !name->is_from_igc))
        look_inside(lister, &entry);
    if (dump_name_is_archive(text) && !packed_is_folder(path_of(lister, text)))
        entry.left_out = packed_is_folder(lister->folder->path)
                             ? "it is empty, of another format, or inside too many archives"
                             : "a zip or tar archive is read only if it is the PATH";
    if (name->kind != DUMP_KIND_COUNT || entry.left_out || entry.is_named || entry.original.text ||
        is_renamed_ir(name))
        ARRAY_APPEND(lister->arena, &lister->entries, entry);
}

static void add_entry(struct lister *lister, const char *name, bool is_folder)
{
    /* macOS leaves a "._" file beside each one that it copies. */
    if (!name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || text_starts_with(name, "._"))
        return;
    if (is_folder)
        ARRAY_APPEND(lister->arena, &lister->folder->folders, path_of(lister, name));
    else
        add_file(lister, name);
}

static bool is_folder(DIR *folder, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static bool list_entries(struct lister *lister, struct error *error)
{
    const char *path = lister->folder->path;
    size_t count;
    const struct packed_file *packed = packed_below(path, &count);
    for (size_t i = 0, start = strlen(path) + 1; i < count; i++) {
        const char *name = packed[i].path + start;
        size_t length = strcspn(name, "/");
        if (i == 0 || strncmp(name, packed[i - 1].path + start, length + 1) != 0)
            add_entry(lister, arena_strndup(lister->arena, name, length), name[length]);
    }
    if (packed)
        return true;
    DIR *folder = opendir(path);
    if (!folder)
        return error_errno(error, "%s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        add_entry(lister, entry->d_name, is_folder(folder, entry));
    closedir(folder);
    return true;
}

/* With a null module, whether any has. */
static bool has_code(const struct lister *lister, const char *module)
{
    FOR_EACH (entry, &lister->entries)
        if ((entry->name.kind <= DUMP_VISAASM || entry->name.kind == DUMP_BINARY) &&
            (!module || strcmp(entry->name.module, module) == 0))
            return true;
    return false;
}

/* IR that was renamed goes with the code that has its new name, or else with the module that its
 * heading names. */
static void place_renamed_ir(struct lister *lister)
{
    bool has_any = has_code(lister, NULL);
    FOR_EACH (entry, &lister->entries) {
        struct dump_name *name = &entry->name;
        if (name->is_from_igc || !(entry->original.is_from_igc || is_renamed_ir(name)) ||
            (has_any && name->kind != DUMP_KIND_COUNT && has_code(lister, name->module)))
            continue;
        if (entry->original.is_from_igc && (!has_any || has_code(lister, entry->original.module)))
            rename_as(lister, name, entry->original.plain);
        else if (has_any && !entry->is_named && name->kind != DUMP_VISA_LL)
            entry->left_out = "nothing shows which kernel's IR it is";
    }
}

/* Of files that stand for the same one, that which the user named comes first, then the plainest.
 */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->name.plain, b->name.plain);
    if (!order)
        order = b->is_named - a->is_named;
    if (!order)
        order = COMPARE(strlen(a->name.copy), strlen(b->name.copy));
    if (!order)
        order =
            (strcmp(b->name.text, b->name.plain) == 0) - (strcmp(a->name.text, a->name.plain) == 0);
    return order ? order : strverscmp(a->name.text, b->name.text);
}

static bool have_same_bytes(const struct lister *lister, const struct entry *a,
                            const struct entry *b)
{
    SCOPED(buffer) left = {0}, right = {0};
    struct error ignored;
    return file_read(path_of(lister, a->name.text), &left, &ignored) &&
           file_read(path_of(lister, b->name.text), &right, &ignored) && left.size == right.size &&
           memcmp(buffer_text(&left), buffer_text(&right), left.size) == 0;
}

/* A module's hash is that of its input, so builds by two compilers have the same names, and a
 * browser saves the second as `name (1)`. If one such copy differs from its twin, every file with
 * its mark may be of the other build, and mixing the two would give wrong locations. */
static void leave_out_build(struct lister *lister, struct entry *other, const struct entry *kept)
{
    other->left_out = arena_printf(lister->arena, "it differs from %s, which is read in its place",
                                   kept->name.text);
    if (strcmp(other->name.copy, kept->name.copy) == 0)
        return;
    FOR_EACH (entry, &lister->entries)
        if (!entry->left_out && entry->name.kind != DUMP_KIND_COUNT && !entry->is_named &&
            strcmp(entry->name.copy, other->name.copy) == 0 &&
            strcmp(entry->name.module, other->name.module) == 0)
            entry->left_out =
                arena_printf(lister->arena, "it may be of another build than %s", kept->name.text);
}

static void choose_among_twins(struct lister *lister)
{
    ARRAY_SORT(&lister->entries, compare_entries);
    const struct entry *kept = NULL;
    FOR_EACH (entry, &lister->entries) {
        if (entry->left_out || entry->name.kind == DUMP_KIND_COUNT)
            continue;
        if (!kept || strcmp(kept->name.plain, entry->name.plain) != 0)
            kept = entry;
        else if (have_same_bytes(lister, kept, entry))
            entry->name.kind = DUMP_KIND_COUNT;
        else
            leave_out_build(lister, entry, kept);
    }
}

static bool take_named(struct lister *lister, struct error *error)
{
    struct dump_folder *folder = lister->folder;
    FOR_EACH (entry, &lister->entries)
        if (entry->is_named && (entry->name.is_from_igc || entry->name.kind != DUMP_KIND_COUNT))
            folder->named = entry->name;
    return folder->named.text || error_set(error, "offset 0: this is not a file from IGC or ocloc");
}

static void publish(struct lister *lister)
{
    struct dump_folder *folder = lister->folder;
    FOR_EACH (entry, &lister->entries) {
        if (folder->named.text && strcmp(entry->name.module, folder->named.module) != 0)
            continue;
        if (entry->left_out)
            dump_search_leave_out(folder->search, path_of(lister, entry->name.text),
                                  entry->left_out);
        else if (entry->name.kind != DUMP_KIND_COUNT)
            ARRAY_APPEND(lister->arena, &folder->files, entry->name);
    }
    ARRAY_SORT(&folder->files, dump_name_compare);
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

bool dump_folder_read(struct dump_folder *folder, struct error *error)
{
    struct lister lister = {folder, .arena = &folder->arena};
    if (!list_entries(&lister, error))
        return false;
    place_renamed_ir(&lister);
    if (folder->named_text && !take_named(&lister, error))
        return error_context(error, "%s", folder->search->path);
    choose_among_twins(&lister);
    publish(&lister);
    dump_labels_restore(folder);
    ARRAY_SORT(&folder->folders, compare_paths);
    ARRAY_SORT(&folder->others, compare_paths);
    return true;
}
