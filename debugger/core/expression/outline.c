#include "debugger/core/expression/outline.h"

#include <inttypes.h>

#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/number-text.h"
#include "debugger/core/expression/print.h"
#include "debugger/core/expression/stored.h"
#include "debugger/core/expression/subscript.h"

enum {
    /* An array with more elements than the first is shown by as many as the second. */
    WHOLE_ARRAY_LIMIT = 32,
    HEAD_SIZE = 8,
    /* In bytes. */
    LINE_LIMIT = 400,
};

/* In bytes. The emulator's own regions may be larger than the buffers in them. */
static uint64_t room_after(const struct frame *frame, const struct storage *storage)
{
    const struct launch *launch = frame->execution->launch;
    bool is_local = storage_is_in(storage, EMU_SPACE_LOCAL);
    for (size_t i = 0; launch->arguments && i < launch->kernel->info->arguments.count; i++) {
        const struct launch_argument *argument = &launch->arguments[i];
        uint64_t offset = storage->address - argument->address;
        if (!argument->value && (argument->address < RUNTIME_CODE_BASE) == is_local &&
            offset < argument->size)
            return argument->size - offset;
    }
    return 0;
}

static int64_t count_targets(const struct object *pointer, const struct frame *frame)
{
    uint64_t step = pointer_step(pointer);
    if (!frame || !step || (pointer->dtype == DTYPE_NONE && !pointer->type))
        return 0;
    struct storage storage =
        storage_of_pointer(frame->execution, frame->lane.thread, pointer->address);
    uint64_t readable = storage_find(frame->execution, &storage).size;
    uint64_t room = room_after(frame, &storage);
    return readable < step ? 0 : room < step ? 1 : (int64_t)(room / step);
}

struct outline_parts outline_parts(const struct object *object, const struct frame *frame)
{
    if (object->kind == OBJECT_STRUCT)
        return (struct outline_parts){(int64_t)object->type->member_count, true};
    return (struct outline_parts){
        .count = object->kind == OBJECT_ARRAY     ? object->layout.shape[0]
                 : object->kind == OBJECT_POINTER ? count_targets(object, frame)
                 : object->kind == OBJECT_TUPLE || object->kind == OBJECT_LIST
                     ? (int64_t)object->count
                     : 0};
}

const struct object *outline_part(const struct object *object, int64_t index,
                                  const struct frame *frame, const char **name, struct arena *arena,
                                  struct error *error)
{
    struct evaluation evaluation = evaluation_begin(frame, arena, error);
    const struct model_member *member =
        object->kind == OBJECT_STRUCT ? &object->type->members[index] : NULL;
    *name = member ? member->name : NULL;
    return object_load(&evaluation,
                       member ? stored_member(&evaluation, object, member)
                       : object->kind == OBJECT_POINTER
                           ? pointer_target(&evaluation, object, index)
                           : subscript(&evaluation, object, object_of_int(&evaluation, index)));
}

/* Takes out the line breaks and the padding with which NumPy aligns elements. */
static void put_unpadded(const char *printed, struct buffer *text)
{
    size_t start = text->size;
    for (const char *at = printed; *at; at++) {
        size_t blanks = strspn(at, " \n");
        if (text->size - start > LINE_LIMIT && (*at & 0xc0) != 0x80) {
            buffer_puts(text, "...");
            return;
        }
        if (!blanks)
            buffer_append(text, at, 1);
        else if (at > printed && (at[-1] == ',' || (at[-1] != '[' && !strchr(",]+-", at[blanks]))))
            buffer_puts(text, " ");
        at += blanks ? blanks - 1 : 0;
    }
}

/* "[[0, 1, 2, ...], ...]": the start of the first row. */
static bool print_head(struct evaluation *evaluation, const struct object *array,
                       struct buffer *text)
{
    struct array_layout head = array->layout;
    for (unsigned axis = 0; axis < head.rank; axis++) {
        int64_t limit = axis + 1 < head.rank ? 1 : HEAD_SIZE;
        head.shape[axis] = head.shape[axis] < limit ? head.shape[axis] : limit;
    }
    const struct object *view = ndarray_view(evaluation, array, 0, &head, NULL);
    if (!view || !print_array(evaluation, view, 0, 0, text) || text->failed)
        return false;
    buffer_truncate(text, text->size - head.rank);
    for (unsigned axis = head.rank; axis-- > 0;)
        buffer_puts(text, head.shape[axis] < array->layout.shape[axis] ? ", ...]" : "]");
    return true;
}

static bool print_short(struct evaluation *evaluation, const struct object *object,
                        struct buffer *text)
{
    if (object->kind == OBJECT_ARRAY && layout_count(&object->layout) > WHOLE_ARRAY_LIMIT)
        return print_head(evaluation, object, text);
    if (!print_object(evaluation, object, 0, text))
        return false;
    int64_t count = object->kind == OBJECT_POINTER && object->dtype != DTYPE_NONE
                        ? count_targets(object, evaluation->frame)
                        : 0;
    if (count == 0)
        return true;
    const struct object *targets =
        stored_as_array(evaluation, pointer_target(evaluation, object, 0), &count, 1);
    buffer_puts(text, " ");
    return targets && print_short(evaluation, targets, text);
}

void outline_value(const struct object *object, const struct frame *frame, struct buffer *text)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) printed = {0};
    struct error error = {"out of memory"};
    struct evaluation evaluation = evaluation_begin(frame, &arena, &error);
    if (print_short(&evaluation, object, &printed) && !printed.failed)
        put_unpadded(buffer_text(&printed), text);
    else
        outline_failure(&error, text);
}

void outline_failure(const struct error *error, struct buffer *text)
{
    struct error copy = *error;
    print_object_or_reason(&(struct evaluation){.error = &copy}, NULL, 0, text);
}

void outline_type(const struct object *object, struct buffer *text)
{
    if (object->kind == OBJECT_ARRAY) {
        buffer_puts(text, dtypes[object->dtype].name);
        for (unsigned axis = 0; axis < object->layout.rank; axis++)
            buffer_printf(text, "%s%" PRId64, axis ? ", " : "[", object->layout.shape[axis]);
        buffer_puts(text, "]");
    } else if (object->kind == OBJECT_POINTER) {
        buffer_printf(text, "%s *",
                      object->dtype != DTYPE_NONE          ? dtypes[object->dtype].name
                      : object->type && object->type->name ? object->type->name
                                                           : "void");
    } else {
        buffer_puts(text, object->kind == OBJECT_NUMBER && !dtype_is_python(object->dtype)
                              ? dtypes[object->dtype].name
                              : object_type_name(object));
    }
}

void outline_numbers(const uint8_t *bytes, size_t size, enum dtype dtype, struct buffer *text)
{
    buffer_puts(text, "[");
    for (size_t done = 0; done + dtypes[dtype].size <= size; done += dtypes[dtype].size) {
        buffer_puts(text, done ? ", " : "");
        number_print(number_load(bytes + done, dtype), text);
    }
    buffer_puts(text, "]");
}
