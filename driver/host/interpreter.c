/* Only attributes of frames and code, and items of the built-in containers, are read: none of that
 * runs Python code. Those functions check their argument's type, and yield NULL for a wrong one. */
#include "driver/host/interpreter.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/buffer.h"
#include "driver/host/gil.h"

/* Of a thread's frames, libraries' included. */
#define DEPTH_LIMIT 1000
/* The module of driver/python that lists opened files, with their numbers, in its dictionary
 * `paths`. */
#define OPENED_MODULE "_igcdbg.opened"

/* An entry of linecache is (size, time, lines, name). */
#define ENTRY_LINES 2

/* What is looked up in each frame. */
enum name {
    NAME_FILE,
    NAME_FUNCTION,
    NAME_QUALIFIED,
    NAME_FIRST_LINE,
    NAME_GLOBALS,
    NAME_MODULE,
    NAME_COUNT,
};

struct reader {
    const struct python_api *python;
    unsigned topics;
    struct interpreter_facts *facts;
    /* linecache's entries by file name, and from 3.13 on those of `python -c` and the prompt, by
     * code. Either may be NULL. */
    PyObject *files, *interactive;
    PyObject *names[NAME_COUNT];
};

static atomic_bool has_seen_frames;

/* Passes on what a call returned, having dropped the exception if it failed. */
static PyObject *checked(const struct reader *reader, PyObject *result)
{
    if (!result)
        reader->python->PyErr_Clear();
    return result;
}

/* "" for NULL, and for what is no str. */
static const char *text_of(const struct reader *reader, PyObject *string)
{
    const struct python_api *python = reader->python;
    PyObject *bytes = checked(
        reader,
        string ? python->PyUnicode_AsEncodedString(string, "utf-8", "surrogateescape") : NULL);
    const char *text =
        bytes ? arena_strdup(&reader->facts->arena, python->PyBytes_AsString(bytes)) : NULL;
    python->Py_DecRef(bytes);
    return text ? text : "";
}

/* These return borrowed references, and take NULL for a container that is empty. */

static PyObject *item(const struct reader *reader, PyObject *dictionary, const char *key)
{
    return dictionary ? reader->python->PyDict_GetItemString(dictionary, key) : NULL;
}

static PyObject *member(const struct reader *reader, PyObject *module, const char *name)
{
    return module ? item(reader, checked(reader, reader->python->PyModule_GetDict(module)), name)
                  : NULL;
}

static PyObject *global(const struct reader *reader, const char *module, const char *name)
{
    return member(reader, item(reader, reader->python->PyImport_GetModuleDict(), module), name);
}

static PyObject *entry_part(const struct reader *reader, PyObject *entry, ssize_t index)
{
    return entry ? checked(reader, reader->python->PyTuple_GetItem(entry, index)) : NULL;
}

static PyObject *entry_line(const struct reader *reader, PyObject *entry, ssize_t index)
{
    PyObject *lines = entry_part(reader, entry, ENTRY_LINES);
    return lines ? checked(reader, reader->python->PyList_GetItem(lines, index)) : NULL;
}

/* ---- Frames ---- */

/* The caller releases it. */
static PyObject *attribute(const struct reader *reader, PyObject *object, enum name name)
{
    return checked(reader, reader->python->PyObject_GetAttr(object, reader->names[name]));
}

static PyObject *find_interactive_entry(const struct reader *reader, PyObject *code, PyObject *file)
{
    const struct python_api *python = reader->python;
    PyObject *name = attribute(reader, code, NAME_QUALIFIED);
    PyObject *line = attribute(reader, code, NAME_FIRST_LINE);
    PyObject *key =
        name && line ? checked(reader, python->PyTuple_Pack(3, file, name, line)) : NULL;
    PyObject *entry = key ? python->PyDict_GetItem(reader->interactive, key) : NULL;
    python->Py_DecRef(key);
    python->Py_DecRef(line);
    python->Py_DecRef(name);
    return entry;
}

static PyObject *find_entry(const struct reader *reader, PyObject *code, PyObject *file)
{
    PyObject *entry = reader->interactive ? find_interactive_entry(reader, code, file) : NULL;
    return entry || !reader->files ? entry : reader->python->PyDict_GetItem(reader->files, file);
}

static void read_frame(const struct reader *reader, PyObject *frame)
{
    const struct python_api *python = reader->python;
    PyObject *code = python->PyFrame_GetCode(frame);
    PyObject *file = attribute(reader, code, NAME_FILE);
    PyObject *function = attribute(reader, code, NAME_FUNCTION);
    PyObject *globals = attribute(reader, frame, NAME_GLOBALS);
    int line = python->PyFrame_GetLineNumber(frame);
    if (file && globals && line > 0) {
        PyObject *module = python->PyDict_GetItem(globals, reader->names[NAME_MODULE]);
        PyObject *text = entry_line(reader, find_entry(reader, code, file), line - 1);
        ARRAY_APPEND(&reader->facts->arena, &reader->facts->frames,
                     {text_of(reader, file), text_of(reader, function), text_of(reader, module),
                      (uint32_t)line, text_of(reader, text)});
    }
    PyObject *owned[] = {code, file, function, globals};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        python->Py_DecRef(owned[i]);
}

static void read_frames(struct reader *reader, PyThreadState *thread)
{
    static const char *const names[NAME_COUNT] = {"co_filename",    "co_name",   "co_qualname",
                                                  "co_firstlineno", "f_globals", "__name__"};
    const struct python_api *python = reader->python;
    bool ok = true;
    for (size_t i = 0; i < NAME_COUNT; i++)
        ok &= (reader->names[i] = checked(reader, python->PyUnicode_InternFromString(names[i]))) !=
              NULL;
    PyObject *frame = ok ? python->PyThreadState_GetFrame(thread) : NULL;
    for (unsigned depth = 0; frame && depth < DEPTH_LIMIT; depth++) {
        read_frame(reader, frame);
        PyObject *caller = python->PyFrame_GetBack(frame);
        python->Py_DecRef(frame);
        frame = caller;
    }
    python->Py_DecRef(frame);
    for (size_t i = 0; i < NAME_COUNT; i++)
        python->Py_DecRef(reader->names[i]);
}

/* ---- Cells and files ---- */

static void read_cell(const struct reader *reader, const char *name, PyObject *entry)
{
    SCOPED(buffer) text = {0};
    PyObject *line;
    for (ssize_t i = 0; (line = entry_line(reader, entry, i)); i++) {
        const char *part = text_of(reader, line);
        /* Not all who fill linecache keep the ends of the lines. */
        buffer_printf(&text, "%s%s", part, strchr(part, '\n') ? "" : "\n");
    }
    struct arena *arena = &reader->facts->arena;
    const char *copy = text.size && !text.failed ? arena_strdup(arena, buffer_text(&text)) : NULL;
    if (copy)
        ARRAY_APPEND(arena, &reader->facts->cells, {name, copy});
}

static void read_cells(const struct reader *reader, PyObject *entries)
{
    PyObject *key, *entry, *previous = NULL;
    for (ssize_t at = 0; entries && reader->python->PyDict_Next(entries, &at, &key, &entry);) {
        /* An interactive entry is there for each function in it, whose key begins with the file. */
        const char *name =
            text_of(reader, entries == reader->files ? key : entry_part(reader, key, 0));
        if (*name && entry != previous && access(name, F_OK) != 0)
            read_cell(reader, name, entry);
        previous = entry;
    }
}

static void read_files(const struct reader *reader)
{
    const struct python_api *python = reader->python;
    struct interpreter_facts *facts = reader->facts;
    PyObject *modules = python->PyImport_GetModuleDict(), *key, *value;
    for (ssize_t at = 0; python->PyDict_Next(modules, &at, &key, &value);) {
        const char *file = text_of(reader, member(reader, value, "__file__"));
        if (*file)
            ARRAY_APPEND(&facts->arena, &facts->modules, {text_of(reader, key), file});
    }
    PyObject *opened = global(reader, OPENED_MODULE, "paths");
    for (ssize_t at = 0; opened && python->PyDict_Next(opened, &at, &key, &value);)
        ARRAY_APPEND(&facts->arena, &facts->opened,
                     {text_of(reader, key), python->PyLong_AsLong(value)});
}

static void read_topics(PyThreadState *thread, void *context)
{
    struct reader *reader = context;
    const struct python_api *python = reader->python = python_api();
    PyObject *type, *value, *traceback;
    python->PyErr_Fetch(&type, &value, &traceback);
    /* Before 3.12, making a frame's object may start a collection, and that runs finalizers. */
    bool was_collecting = python->PyGC_Disable && python->PyGC_Disable();
    reader->files = global(reader, "linecache", "cache");
    reader->interactive = global(reader, "linecache", "_interactive_cache");
    if (reader->topics & INTERPRETER_FRAMES)
        read_frames(reader, thread);
    if (reader->topics & INTERPRETER_CELLS) {
        read_cells(reader, reader->files);
        read_cells(reader, reader->interactive);
    }
    if (reader->topics & INTERPRETER_FILES)
        read_files(reader);
    if (was_collecting)
        python->PyGC_Enable();
    python->PyErr_Restore(type, value, traceback);
}

void interpreter_read(unsigned topics, struct interpreter_facts *facts)
{
    gil_run(read_topics, &(struct reader){.topics = topics, .facts = facts});
    if (facts->frames.count)
        has_seen_frames = true;
}

bool interpreter_is_the_caller(void)
{
    SCOPED(interpreter_facts) facts = {0};
    if (!has_seen_frames)
        interpreter_read(INTERPRETER_FRAMES, &facts);
    return has_seen_frames;
}

void interpreter_facts_deinit(struct interpreter_facts *facts)
{
    arena_deinit(&facts->arena);
}
