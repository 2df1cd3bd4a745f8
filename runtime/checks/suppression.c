/* Matches reports against suppressions, and writes the suppression of a report. */
#include "runtime/checks/suppression.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"

static bool matches(const char *pattern, const char *text)
{
    return !pattern || (text && fnmatch(pattern, text, 0) == 0);
}

/* The whole path, or what follows one of its slashes. */
static bool matches_path(const char *pattern, const char *path)
{
    for (const char *slash; !matches(pattern, path); path = slash + 1)
        if (!(slash = strchr(path, '/')))
            return false;
    return true;
}

static bool matches_kernel(const char *pattern, const struct kernel_facts *facts,
                           const struct launch *launch)
{
    return matches(pattern, facts->name) || matches(pattern, launch->kernel->name);
}

static bool matches_caller(const char *pattern, const struct launch *launch)
{
    if (!pattern)
        return true;
    FOR_EACH (frame, &launch->origin.frames)
        if (matches(pattern, frame->function) || matches_path(pattern, frame->file))
            return true;
    return false;
}

/* A default one is for a library's own code, never for a kernel of the user's with such a name. */
static bool concerns(const struct suppression *suppression, const struct kernel_facts *facts,
                     const struct launch *launch)
{
    return matches_kernel(suppression->kernel, facts, launch) &&
           matches_caller(suppression->caller, launch) &&
           !(suppression->is_default && facts->model && facts->model->producer);
}

bool suppressions_concern(const struct suppressions *suppressions, const struct kernel_facts *facts,
                          const struct launch *launch)
{
    FOR_EACH (suppression, &suppressions->all)
        if (concerns(suppression, facts, launch))
            return true;
    return false;
}

/* Of both work items, if there are two. */
struct stack {
    struct model_frame frames[2 * REPORT_FRAME_LIMIT];
    size_t count;
};

static void find_stack(const struct kernel_facts *facts, const struct finding *finding,
                       struct stack *stack)
{
    stack->count = report_find_frames(facts, &finding->spot.site, stack->frames);
    if (finding_has_two_sites(finding))
        stack->count +=
            report_find_frames(facts, &finding->other.site, stack->frames + stack->count);
    /* The report shows such a frame too. */
    if (stack->count == 0)
        stack->frames[stack->count++] = (struct model_frame){facts->name, .file = ""};
}

static bool matches_stack(const struct suppression *suppression, const struct stack *stack)
{
    for (const struct model_frame *at = stack->frames; at < stack->frames + stack->count; at++)
        if (matches(suppression->function, at->function) &&
            matches_path(suppression->file, at->file) &&
            (!suppression->line || suppression->line == at->line))
            return true;
    return false;
}

static bool stack_has_name(const struct stack *stack, const char *pattern)
{
    return matches_stack(&(struct suppression){.function = pattern}, stack) ||
           matches_stack(&(struct suppression){.file = pattern}, stack);
}

static bool matches_access(const struct suppression *suppression, const struct report *report)
{
    const struct object *object = &report->object;
    if (suppression->access &&
        !(report->access && text_starts_with(report->access, suppression->access)))
        return false;
    if (!matches(suppression->memory, report_memory(report)))
        return false;
    return !suppression->overrun ||
           (report->kind == KIND_OUT_OF_BOUNDS && object->name[0] && object->offset >= 0 &&
            (uint64_t)object->offset + report->access_size - object->size - 1 <
                suppression->overrun);
}

struct suppression *suppressions_match(const struct suppressions *suppressions,
                                       const struct launch *launch,
                                       const struct kernel_facts *facts,
                                       const struct finding *finding, const struct report *report)
{
    if (!kind_can_be_suppressed(report->kind))
        return NULL;
    struct stack stack;
    find_stack(facts, finding, &stack);
    FOR_EACH (known, &suppressions->all)
        if (matches(known->kind, kind_name(report->kind)) && concerns(known, facts, launch) &&
            matches_access(known, report) && matches_stack(known, &stack) &&
            (matches_kernel(known->name, facts, launch) || stack_has_name(&stack, known->name)))
            return known;
    return NULL;
}

/* A byte that would not come back from a terminal as it is becomes a wildcard. */
static void put_field(struct buffer *text, const char *key, const char *value)
{
    buffer_printf(text, " %s=", key);
    for (; *value; value++) {
        bool is_control = (uint8_t)*value < ' ' || *value == '\x7f';
        buffer_printf(text, "%s%c", strchr(" *?[\\", *value) ? "\\" : "",
                      is_control ? '?' : *value);
    }
}

void suppression_put_for(const struct kernel_facts *facts, const struct finding *finding,
                         const struct report *report, struct buffer *text)
{
    struct stack stack;
    find_stack(facts, finding, &stack);
    buffer_puts(text, kind_name(report->kind));
    put_field(text, "kernel", facts->name);
    if (!stack.frames[0].line)
        return;
    put_field(text, "function", stack.frames[0].function);
    put_field(text, "file", file_base_name(stack.frames[0].file));
    buffer_printf(text, " line=%" PRIu32, stack.frames[0].line);
}
