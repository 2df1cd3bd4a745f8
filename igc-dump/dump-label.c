/* Old versions of IGC, newer ones under IGC_DumpUseShorterName=0, and the vector compiler label a
 * kernel's files with its name. Such labels mislead:
 *
 * - IGC 1 cuts a path to 240 characters with its suffix, so the label of a `.visa.ll` is shorter
 *   than that of its `.asm`. Kernels whose names start alike overwrite each other's files, and a
 *   function's `.visa.ll` overwrites its kernel's.
 * - The vector compiler calls a kernel with a long name `Kernel<N>`, but not in its debug files.
 * - The files of a kernel called `blur_f1` look like those of a function of `blur`.
 *
 * So these files are labelled anew, with the kernel that their contents name. */
#include "igc-dump/dump-label.h"

#include "base/text.h"
#include "igc-dump/kernel-name.h"
#include "igc-dump/symbol-name.h"

/* The files of one module, and for each the name of its kernel, or null. */
struct files {
    struct dump_folder *folder;
    struct dump_name *names;
    const char **kernels;
    size_t count;
};

static bool is_same_compile(const struct dump_name *a, const struct dump_name *b)
{
    return a->label && b->label && a->retry == b->retry && a->simd_width == b->simd_width;
}

static struct dump_file file_of(const struct files *files, const struct dump_name *name)
{
    struct dump_folder *folder = files->folder;
    return (struct dump_file){.path =
                                  arena_printf(&folder->arena, "%s/%s", folder->path, name->text)};
}

static void read_kernels(struct files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        struct dump_name *name = &files->names[i];
        struct dump_file file = file_of(files, name);
        files->kernels[i] = kernel_name_in(&file, name->kind, &files->folder->arena);
        name->is_function &= !files->kernels[i];
    }
}

/* The kernel of the first file with the same label, which is the `.asm` if there is one. */
static const char *kernel_beside(const struct files *files, size_t index)
{
    const struct dump_name *name = &files->names[index];
    while (index && is_same_compile(&files->names[index - 1], name) &&
           strcmp(files->names[index - 1].label, name->label) == 0)
        index--;
    for (; index < files->count && is_same_compile(&files->names[index], name) &&
           strcmp(files->names[index].label, name->label) == 0;
         index++)
        if (files->kernels[index])
            return files->kernels[index];
    return NULL;
}

/* IGC writes the ELF files last, and in another order, so the one that is left under a cut label
 * may be another kernel's than the rest. Its DWARF may have a function's name and not the entry
 * point's, and so counts only if it contradicts `kernel` after the label's end. */
static const char *kernel_of_elf(const struct files *files, const struct dump_name *name,
                                 const char *kernel)
{
    if (!kernel || dump_label_is_number(name->label) || strcmp(kernel, name->label) == 0)
        return kernel;
    struct dump_file file = file_of(files, name);
    const char *own =
        kernel_name_in_elf(&file, files->folder->search->name_elf, &files->folder->arena);
    bool is_other = own && text_starts_with(own, name->label) && !text_starts_with(kernel, own) &&
                    !text_starts_with(own, kernel);
    return is_other ? own : kernel;
}

/* For a `.visa.ll` whose label was cut shorter than the others, and which defines no kernel. */
static void place_function_ir(struct files *files, size_t index)
{
    struct dump_name *name = &files->names[index];
    const char **kernel = &files->kernels[index];
    for (size_t i = 0; i < files->count; i++) {
        const struct dump_name *other = &files->names[i];
        if (other->kind == DUMP_VISA_LL || !files->kernels[i] || !is_same_compile(other, name) ||
            !text_starts_with(other->label, name->label))
            continue;
        if (*kernel && strcmp(*kernel, files->kernels[i]) != 0)
            name->kind = DUMP_KIND_COUNT;
        *kernel = files->kernels[i];
        name->is_function = true;
    }
}

/* The label that the kernel has elsewhere: its number, or its name as vISA has cut it. */
static const char *label_for(const struct files *files, size_t index, bool has_numbers)
{
    const char *kernel = files->kernels[index];
    if (!has_numbers && strlen(kernel) <= KERNEL_NAME_CUT)
        return kernel;
    for (size_t i = 0; i < files->count; i++) {
        const char *other = files->kernels[i], *label = files->names[i].label;
        if (other && dump_label_is_number(label) && strcmp(other, kernel) == 0)
            return label;
        if (other && kernel_name_is_cut_from(other, kernel))
            return other;
    }
    return kernel;
}

static void relabel(struct files *files, bool has_numbers)
{
    struct dump_name *named = &files->folder->named;
    read_kernels(files);
    for (size_t i = 0; i < files->count; i++) {
        const struct dump_name *name = &files->names[i];
        if (!name->label || files->kernels[i])
            continue;
        files->kernels[i] = kernel_beside(files, i);
        if (name->kind == DUMP_ELF)
            files->kernels[i] = kernel_of_elf(files, name, files->kernels[i]);
        if (name->kind == DUMP_VISA_LL && !files->kernels[i])
            place_function_ir(files, i);
    }
    const struct dump_name given = *named;
    for (size_t i = 0; i < files->count; i++) {
        struct dump_name *name = &files->names[i];
        if (!files->kernels[i] || dump_label_is_number(name->label))
            continue;
        /* A named file that nothing reads, such as a `.cos`, goes with the `.asm`. */
        bool is_named = is_same_compile(name, &given) &&
                        (given.kind == DUMP_KIND_COUNT
                             ? name->kind == DUMP_ASM && strcmp(name->label, given.label) == 0
                             : strcmp(name->text, given.text) == 0);
        name->label = label_for(files, i, has_numbers);
        if (is_named)
            named->label = name->label;
    }
}

/* False if the labels are all numbers, which need no change. */
static bool restore_module(struct files *files)
{
    bool has_names = false, has_numbers = false;
    for (size_t i = 0; i < files->count; i++)
        if (files->names[i].is_from_igc && files->names[i].label &&
            strcmp(files->names[i].label, DUMMY_KERNEL_NAME) != 0)
            *(dump_label_is_number(files->names[i].label) ? &has_numbers : &has_names) = true;
    if (has_names &&
        (files->kernels = arena_alloc(&files->folder->arena, files->count, sizeof(const char *))))
        relabel(files, has_numbers);
    return has_names;
}

void dump_labels_restore(struct dump_folder *folder)
{
    struct dump_name *names = folder->files.items;
    bool has_changed = false;
    for (size_t first = 0, end = 0; first < folder->files.count; first = end) {
        while (end < folder->files.count && strcmp(names[end].module, names[first].module) == 0)
            end++;
        has_changed |= restore_module(&(struct files){folder, &names[first], NULL, end - first});
    }
    if (!has_changed)
        return;
    size_t kept = 0;
    FOR_EACH (name, &folder->files)
        if (name->kind != DUMP_KIND_COUNT)
            names[kept++] = *name;
    folder->files.count = kept;
    ARRAY_SORT(&folder->files, dump_name_compare);
}
