/* igcdbg view: one self-contained HTML page of a dump, or of two. */
#include "config.h"

#include "cli/view.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/diff.h"

#define PAGE_FILE "igcdbg-view.html"
#define PAGE_START "<!DOCTYPE html>"

static const char help[] =
    "Usage: igcdbg view [OPTIONS] [PATH [PATH]] -o FILE\n"
    "Write one HTML page with source beside assembly, functions, variables and what is missing.\n\n"
    "  -o, --output FILE  the page; it needs no other file and no network\n"
    "  -k, --kernel NAME  only the kernel of that name, in the source or in the binary\n"
    "  -s, --source DIR   look for source files there first\n"
    "  -h, --help         show this help\n"
    "\n" INSPECT_PATH_HELP "\n"
    "With two paths the page compares them too. A capture is replayed, and the page then shows "
    "how\n"
    "often each line ran. The page holds your source.\n\n"
    "Examples:\n"
    "  igcdbg view dumps -o sum.html\n"
    "  igcdbg view dumps-old dumps-new -o change.html\n"
    "  igcdbg view bug.zip -o bug.html\n";

struct view {
    const char *output;
    /* For each path. A search's title is the path as it was given. */
    struct inspection sides[2];
    struct view_capture *captures[2];
    size_t count, side;
    json_t *kernels;
    bool has_damage;
};

#ifndef HAVE_EMULATOR
/* Its dumps are then read as those of any archive. */
#define view_is_capture(path) false
#define view_capture_open(search) NULL
#define view_capture_close(capture) ((void)0)
#define view_capture_counts(capture, report) json_null()
#endif

static bool take_output(void *context, int option, const char *value)
{
    (void)option;
    ((struct view *)context)->output = value;
    return true;
}

static bool add_kernel(struct report *report)
{
    struct view *view = report->context;
    const struct view_capture *capture = view->captures[view->side];
    json_t *kernel = view_kernel(report);
    if (!kernel)
        return false;
    json_object_set_new(kernel, "side", json_integer((json_int_t)view->side));
    json_object_set_new(kernel, "counts",
                        capture ? view_capture_counts(capture, report) : json_null());
    report->arena.failed |= json_array_append_new(view->kernels, kernel) != 0;
    return true;
}

static bool add_side(struct view *view)
{
    struct inspection *side = &view->sides[view->side];
    struct dump_search *search = &side->search;
    if (view_is_capture(search->path) && !(view->captures[view->side] = view_capture_open(search)))
        return false;
    search->wants_shared = true;
    side->keeps_models = view->count == 2;
    if (!inspect_scan(side))
        return false;
    inspect_note_changes(side);
    struct report report = {.inspection = *side, .context = view};
    view->has_damage |= !report_each_kernel(&report, add_kernel);
    *side = report.inspection;
    return true;
}

/* A slip such as `-o kernel.cl` must not cost the user a file. */
static bool may_replace(const char *path, struct error *error)
{
    SCOPED(buffer) start = {0};
    struct error absent;
    return !file_read_part(path, 0, strlen(PAGE_START), &start, &absent) || !start.size ||
           text_starts_with(buffer_text(&start), PAGE_START) ||
           error_set(error, "%s exists and is not a web page, so it is not replaced", path);
}

/* In a script element only "<" can end the text, and JSON has it only inside strings. */
static int append_escaped(const char *text, size_t size, void *page)
{
    for (const char *next; (next = memchr(text, '<', size));
         size -= next + 1 - text, text = next + 1) {
        buffer_append(page, text, next - text);
        buffer_puts(page, "\\u003c");
    }
    buffer_append(page, text, size);
    return 0;
}

static bool write_page(const char *path, const json_t *data, struct error *error)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) page = {0};
    const char *template = command_find_plugin(PAGE_FILE, &arena, error);
    if (!template || !file_read(template, &page, error))
        return false;
    buffer_puts(&page, "<script type=\"application/json\" id=\"data\">");
    bool ok =
        json_dump_callback(data, append_escaped, &page, JSON_COMPACT | JSON_ENSURE_ASCII) == 0;
    buffer_puts(&page, "</script>\n");
    return ok && !page.failed ? file_write(path, page.data, page.size, error)
                              : error_no_memory(error);
}

static int make_page(struct view *view)
{
    struct error error;
    if (!may_replace(view->output, &error))
        return command_complain("%s", error.message);
    for (view->side = 0; view->side < view->count; view->side++)
        if (!add_side(view))
            return EXIT_TROUBLE;
    json_t *changes = json_array(), *paths = json_array();
    for (size_t i = 0; i < view->count; i++) {
        const char *title = view->sides[i].search.title;
        json_array_append_new(paths, json_text(title ? title : "IGC's dumps"));
    }
    if (view->count == 2)
        view->has_damage |= !diff_into(changes, view->sides);
    json_t *data =
        json_pack("{so sO so}", "paths", paths, "kernels", view->kernels, "changes", changes);
    bool ok = write_page(view->output, data, &error);
    json_decref(data);
    if (!ok)
        return command_complain("%s", error.message);
    return view->has_damage ? EXIT_TROUBLE : EXIT_FINE;
}

int command_view(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"kernel", required_argument, NULL, 'k'},
                                            {"source", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct view view = {0};
    struct inspection inspection = {0};
    struct inspect_syntax syntax = {help,        options, "o:k:s:h",
                                    take_output, &view,   .operand_limit = 1};
    inspect_parse(&inspection, &syntax, argc, argv);
    if (!view.output)
        return command_refuse(argv[0], "name the page with -o FILE");
    view.count = optind < argc ? 2 : 1;
    for (size_t i = 0; i < view.count; i++) {
        struct dump_search *search = &view.sides[i].search;
        *search = inspection.search;
        search->title = search->path = i ? argv[optind] : inspection.search.path;
    }
    view.kernels = json_array();
    int status = make_page(&view);
    json_decref(view.kernels);
    for (size_t i = 0; i < view.count; i++) {
        status = inspect_finish(&view.sides[i], status);
        view_capture_close(view.captures[i]);
    }
    return status;
}
