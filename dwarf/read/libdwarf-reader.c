/* Copies DWARF out of libdwarf into a die_tree. libdwarf is handed the sections from memory, so it
 * never sees IGC's machine numbers or relocations. It has two interfaces in the field, that of
 * 20210528 and that of 0.x and 2.x; they differ only in the part marked below. */
#include "dwarf/read/die-tree.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <libdwarf.h>
#include <pthread.h>

#include "base/text.h"

/* clang-format off */
#define LIBDWARF_FUNCTIONS(F) \
    F(attrlist) F(child) F(dealloc) F(dealloc_attribute) F(dealloc_die) F(dealloc_error) \
    F(dieoffset) F(errmsg) F(formaddr) F(formblock) F(formdata16) F(formexprloc) F(formflag) \
    F(formsdata) F(formstring) F(formudata) F(global_formref) F(line_srcfileno) F(lineaddr) \
    F(lineendsequence) F(lineno) F(lineoff_b) F(next_cu_header_d) F(object_finish) \
    F(object_init_b) F(prologue_end_etc) F(siblingof_b) F(srcfiles) F(srclines_b) \
    F(srclines_dealloc_b) F(srclines_from_linecontext) F(tag) F(whatattr) F(whatform)
/* clang-format on */

/* Calls go through a table, so that die_tree_isolate_library can point them at another copy. */
#define DECLARE(name) __typeof__(dwarf_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define LINKED(name) .name = dwarf_##name,
static const struct library {
    LIBDWARF_FUNCTIONS(DECLARE)
} linked = {LIBDWARF_FUNCTIONS(LINKED)};
static struct library isolated;
static void *isolated_handle;
static const struct library *lib = &linked;

bool die_tree_isolate_library(struct error *error)
{
    if (isolated_handle)
        return true;
    /* No other library has a function of this name, so dladdr finds libdwarf's file. */
    Dl_info file;
    if (!dladdr((void *)linked.object_init_b, &file))
        return error_set(error, "cannot find libdwarf's file");
    isolated_handle = dlmopen(LM_ID_NEWLM, file.dli_fname, RTLD_NOW);
    if (!isolated_handle)
        return error_set(error, "cannot load libdwarf: %s", dlerror());
    size_t missing = 0;
#define LOOK_UP(name) missing += !(isolated.name = dlsym(isolated_handle, "dwarf_" #name));
    LIBDWARF_FUNCTIONS(LOOK_UP)
    if (missing) {
        die_tree_release_library();
        return error_set(error, "%s lacks functions of libdwarf", file.dli_fname);
    }
    lib = &isolated;
    return true;
}

void die_tree_release_library(void)
{
    lib = &linked;
    if (isolated_handle)
        dlclose(isolated_handle);
    isolated_handle = NULL;
}

/* Sections other than DWARF's are shown to libdwarf as empty and nameless. */
static const struct elf_section *shown_section(void *elf, size_t index)
{
    static const struct elf_section hidden = {.name = ""};
    const struct elf_file *file = elf;
    const struct elf_section *section =
        index < file->sections.count ? &file->sections.items[index] : &hidden;
    return section->data && text_starts_with(section->name, ".debug_") ? section : &hidden;
}

static Dwarf_Unsigned section_count(void *elf)
{
    return ((const struct elf_file *)elf)->sections.count;
}

static Dwarf_Small length_size(void *elf)
{
    (void)elf;
    return 4;
}

static Dwarf_Small pointer_size(void *elf)
{
    (void)elf;
    return 8;
}

/* The two interfaces differ from here. */
#ifdef DW_LIBDWARF_VERSION_MAJOR
#if DW_LIBDWARF_VERSION_MAJOR > 0 || DW_LIBDWARF_VERSION_MINOR >= 8
typedef Dwarf_Unsigned section_index;
#else
typedef Dwarf_Half section_index;
#endif
typedef Dwarf_Obj_Access_Interface_a object_access;
typedef Dwarf_Obj_Access_Methods_a object_methods;
typedef Dwarf_Obj_Access_Section_a object_section;
typedef Dwarf_Small endianness;
#define LITTLE_ENDIAN_OBJECT DW_END_little
#define METHOD(name) .om_##name
#define SECTION_FIELD(name) .as_##name
#define FILE_SIZE_METHOD .om_get_filesize = file_size,
#define FINISH(debug) lib->object_finish(debug)

static Dwarf_Unsigned file_size(void *elf)
{
    /* libdwarf only uses this to refuse sizes that no file could hold. */
    Dwarf_Unsigned size = 0x1000;
    for (size_t i = 0; i < section_count(elf); i++)
        size += shown_section(elf, i)->size;
    return size;
}
#else
typedef Dwarf_Half section_index;
typedef Dwarf_Obj_Access_Interface object_access;
typedef Dwarf_Obj_Access_Methods object_methods;
typedef Dwarf_Obj_Access_Section object_section;
typedef Dwarf_Endianness endianness;
#define LITTLE_ENDIAN_OBJECT DW_OBJECT_LSB
#define METHOD(name) .name
#define SECTION_FIELD(name) .name
#define FILE_SIZE_METHOD
#define FINISH(debug) lib->object_finish(debug, &(Dwarf_Error){NULL})
#endif

static endianness byte_order(void *elf)
{
    (void)elf;
    return LITTLE_ENDIAN_OBJECT;
}

static int section_info(void *elf, section_index index, object_section *info, int *error)
{
    (void)error;
    const struct elf_section *section = shown_section(elf, index);
    *info =
        (object_section){SECTION_FIELD(name) = section->name, SECTION_FIELD(size) = section->size};
    return DW_DLV_OK;
}

static int load_section(void *elf, section_index index, Dwarf_Small **data, int *error)
{
    (void)error;
    *data = shown_section(elf, index)->data;
    return *data ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

static const object_methods methods = {METHOD(get_section_info) = section_info,
                                       METHOD(get_byte_order) = byte_order,
                                       METHOD(get_length_size) = length_size,
                                       METHOD(get_pointer_size) = pointer_size,
                                       METHOD(get_section_count) = section_count,
                                       METHOD(load_section) = load_section,
                                       FILE_SIZE_METHOD};

struct reader {
    Dwarf_Debug debug;
    Dwarf_Error fault;
    struct arena *arena;
    struct die_tree *tree;
    struct die_unit *unit;
    const char *section; /* with `offset`, what is being read */
    uint64_t offset;
    struct error *error;
};

static bool fail(struct reader *reader, const char *cause)
{
    return error_set(reader->error, "%s, near offset %#zx: %s", reader->section,
                     (size_t)reader->offset, cause);
}

static bool check(struct reader *reader, int status)
{
    if (status == DW_DLV_OK)
        return !reader->arena->failed || error_no_memory(reader->error);
    fail(reader, reader->fault ? lib->errmsg(reader->fault) : "an entry is missing");
    if (reader->fault)
        lib->dealloc_error(reader->debug, reader->fault);
    reader->fault = NULL;
    return false;
}

#define CALL(reader, name, ...) check(reader, lib->name(__VA_ARGS__, &(reader)->fault))

static bool read_block(struct reader *reader, Dwarf_Attribute source, Dwarf_Half form,
                       struct die_attribute *attribute)
{
    Dwarf_Block expression = {0};
    Dwarf_Block *block = &expression;
    if (form == DW_FORM_exprloc
            ? !CALL(reader, formexprloc, source, &block->bl_len, &block->bl_data)
            : !CALL(reader, formblock, source, &block))
        return false;
    attribute->class = DIE_BLOCK;
    attribute->value = block->bl_len;
    attribute->bytes =
        block->bl_len ? arena_copy(reader->arena, block->bl_data, block->bl_len) : "";
    if (block != &expression)
        lib->dealloc(reader->debug, block, DW_DLA_BLOCK);
    return true;
}

static bool read_data16(struct reader *reader, Dwarf_Attribute source,
                        struct die_attribute *attribute)
{
    Dwarf_Form_Data16 data;
    attribute->class = DIE_BLOCK;
    attribute->value = sizeof data;
    return CALL(reader, formdata16, source, &data) &&
           ((attribute->bytes = arena_copy(reader->arena, &data, sizeof data)) ||
            error_no_memory(reader->error));
}

static bool read_value(struct reader *reader, Dwarf_Attribute source, Dwarf_Half form,
                       struct die_attribute *attribute)
{
    Dwarf_Unsigned number = 0;
    Dwarf_Signed signed_number = 0;
    Dwarf_Bool flag = false;
    char *text = NULL;
    bool ok = true;
    switch (form) {
    case DW_FORM_block:
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
    case DW_FORM_exprloc:
        return read_block(reader, source, form, attribute);
    case DW_FORM_data16:
        return read_data16(reader, source, attribute);
    case DW_FORM_string:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
        attribute->class = DIE_STRING;
        ok = CALL(reader, formstring, source, &text);
        attribute->bytes = ok ? arena_strdup(reader->arena, text) : NULL;
        break;
    case DW_FORM_addr:
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
        attribute->class = DIE_ADDRESS;
        ok = CALL(reader, formaddr, source, &number);
        break;
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
    case DW_FORM_ref_addr:
    case DW_FORM_sec_offset:
        attribute->class = form == DW_FORM_sec_offset ? DIE_SECTION_OFFSET : DIE_REFERENCE;
        ok = CALL(reader, global_formref, source, &number);
        break;
    case DW_FORM_flag:
    case DW_FORM_flag_present:
        ok = CALL(reader, formflag, source, &flag);
        number = flag;
        break;
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        ok = CALL(reader, formsdata, source, &signed_number);
        number = signed_number;
        break;
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
        attribute->class = DIE_LIST_INDEX;
        ok = CALL(reader, formudata, source, &number);
        break;
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_udata:
        ok = CALL(reader, formudata, source, &number);
        break;
    default:
        /* The other forms point into type units or other files. The attribute counts as absent. */
        attribute->name = 0;
    }
    attribute->value = number;
    return ok;
}

static bool read_attributes(struct reader *reader, Dwarf_Die source, struct die *die)
{
    Dwarf_Attribute *list;
    Dwarf_Signed count;
    int status = lib->attrlist(source, &list, &count, &reader->fault);
    if (status != DW_DLV_OK)
        return status == DW_DLV_NO_ENTRY || check(reader, status);
    die->attributes = arena_alloc(reader->arena, count, sizeof *die->attributes);
    die->attribute_count = count;
    bool ok = die->attributes || error_no_memory(reader->error);
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Half form;
        ok = ok && CALL(reader, whatattr, list[i], &die->attributes[i].name) &&
             CALL(reader, whatform, list[i], &form) &&
             read_value(reader, list[i], form, &die->attributes[i]);
        lib->dealloc_attribute(list[i]);
    }
    lib->dealloc(reader->debug, list, DW_DLA_LIST);
    return ok;
}

static bool read_die(struct reader *reader, Dwarf_Die source, int depth, struct die **result);

static bool read_children(struct reader *reader, Dwarf_Die source, int depth, struct die *parent)
{
    const struct die **link = &parent->children;
    Dwarf_Die child;
    int status = lib->child(source, &child, &reader->fault);
    while (status == DW_DLV_OK) {
        struct die *die;
        Dwarf_Die next = NULL;
        bool ok = read_die(reader, child, depth + 1, &die);
        if (ok)
            status = lib->siblingof_b(reader->debug, child, true, &next, &reader->fault);
        lib->dealloc_die(child);
        if (!ok)
            return false;
        *link = die;
        link = &die->next;
        child = next;
    }
    return status == DW_DLV_NO_ENTRY || check(reader, status);
}

static bool read_die(struct reader *reader, Dwarf_Die source, int depth, struct die **result)
{
    struct die_tree *tree = reader->tree;
    Dwarf_Off offset;
    if (!CALL(reader, dieoffset, source, &offset))
        return false;
    reader->offset = offset;
    if (depth > DIE_DEPTH_LIMIT)
        return fail(reader, "entries are nested too deeply");
    if (tree->dies.count && offset <= tree->dies.items[tree->dies.count - 1]->offset)
        return fail(reader, "a sibling link points backwards");
    struct die *die = ARENA_NEW(reader->arena, struct die);
    if (!die || !ARRAY_APPEND(reader->arena, &tree->dies, die))
        return error_no_memory(reader->error);
    *die = (struct die){.offset = offset, .index = tree->dies.count - 1, .unit = reader->unit};
    *result = die;
    return CALL(reader, tag, source, &die->tag) && read_attributes(reader, source, die) &&
           read_children(reader, source, depth, die);
}

static bool read_files(struct reader *reader, Dwarf_Die root, Dwarf_Unsigned version)
{
    char **paths;
    Dwarf_Signed count;
    int status = lib->srcfiles(root, &paths, &count, &reader->fault);
    if (status != DW_DLV_OK)
        return status == DW_DLV_NO_ENTRY || check(reader, status);
    /* Before DWARF 5, files are counted from 1. */
    if (version < 5)
        ARRAY_PUSH(reader->arena, &reader->unit->files);
    for (Dwarf_Signed i = 0; i < count; i++) {
        ARRAY_APPEND(reader->arena, &reader->unit->files, arena_strdup(reader->arena, paths[i]));
        lib->dealloc(reader->debug, paths[i], DW_DLA_STRING);
    }
    lib->dealloc(reader->debug, paths, DW_DLA_LIST);
    return true;
}

static bool read_row(struct reader *reader, Dwarf_Line source)
{
    Dwarf_Unsigned address, file, line, column, isa, discriminator;
    Dwarf_Bool is_end, is_prologue_end, is_epilogue;
    if (!CALL(reader, lineaddr, source, &address) || !CALL(reader, line_srcfileno, source, &file) ||
        !CALL(reader, lineno, source, &line) || !CALL(reader, lineoff_b, source, &column) ||
        !CALL(reader, lineendsequence, source, &is_end) ||
        !CALL(reader, prologue_end_etc, source, &is_prologue_end, &is_epilogue, &isa,
              &discriminator))
        return false;
    /* libdwarf 20210528 starts a DWARF 5 table at file 0, not at 1. IGC never chooses file 0. */
    file = file ? file : 1;
    struct die_line row = {address, file, line, column, is_prologue_end, is_end};
    return ARRAY_APPEND(reader->arena, &reader->unit->lines, row) || error_no_memory(reader->error);
}

static bool read_lines(struct reader *reader, Dwarf_Die root)
{
    reader->section = ".debug_line";
    reader->offset = die_number(reader->unit->root, DW_AT_stmt_list);
    Dwarf_Unsigned version;
    Dwarf_Small tables;
    Dwarf_Line_Context context;
    int status = lib->srclines_b(root, &version, &tables, &context, &reader->fault);
    if (status != DW_DLV_OK)
        return status == DW_DLV_NO_ENTRY || check(reader, status);
    Dwarf_Line *rows;
    Dwarf_Signed count = 0;
    bool ok = CALL(reader, srclines_from_linecontext, context, &rows, &count);
    for (Dwarf_Signed i = 0; ok && i < count; i++)
        ok = read_row(reader, rows[i]);
    lib->srclines_dealloc_b(context);
    return ok && read_files(reader, root, version);
}

static bool read_unit(struct reader *reader, Dwarf_Half version, Dwarf_Half address_size)
{
    reader->unit = ARENA_NEW(reader->arena, struct die_unit);
    if (!reader->unit || !ARRAY_APPEND(reader->arena, &reader->tree->units, reader->unit))
        return error_no_memory(reader->error);
    if (address_size != 4 && address_size != 8)
        return fail(reader, "addresses have neither 4 nor 8 bytes");
    reader->unit->version = version;
    reader->unit->address_size = address_size;
    Dwarf_Die source;
    if (!CALL(reader, siblingof_b, reader->debug, NULL, true, &source))
        return false;
    struct die *root = NULL;
    bool ok = read_die(reader, source, 0, &root);
    reader->unit->root = root;
    ok = ok && read_lines(reader, source);
    lib->dealloc_die(source);
    return ok;
}

static bool read_units(struct reader *reader)
{
    for (Dwarf_Unsigned next = 0;;) {
        reader->section = ".debug_info";
        reader->offset = next;
        Dwarf_Half version, address_size;
        int status = lib->next_cu_header_d(reader->debug, true, NULL, &version, NULL, &address_size,
                                           NULL, NULL, NULL, NULL, &next, NULL, &reader->fault);
        if (status == DW_DLV_NO_ENTRY)
            return check(reader, DW_DLV_OK);
        if (!check(reader, status) || !read_unit(reader, version, address_size))
            return false;
    }
}

bool die_tree_read(const struct elf_file *elf, struct arena *arena, struct die_tree *tree,
                   struct error *error)
{
    struct reader reader = {.arena = arena, .tree = tree, .section = ".debug_info", .error = error};
    object_access access = {(void *)elf, &methods};
    /* libdwarf keeps some errors and settings in static storage. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    int status =
        lib->object_init_b(&access, NULL, NULL, DW_GROUPNUMBER_ANY, &reader.debug, &reader.fault);
    bool ok = status == DW_DLV_NO_ENTRY || (check(&reader, status) && read_units(&reader));
    if (status == DW_DLV_OK)
        FINISH(reader.debug);
    pthread_mutex_unlock(&lock);
    return ok;
}
