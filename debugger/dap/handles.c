#include "debugger/dap/handles.h"

enum {
    HANDLE_LIMIT = 1 << 20
};

void handles_clear(struct handles *handles)
{
    int spent = handles->spent + (int)handles->all.count;
    arena_deinit(&handles->arena);
    *handles = (struct handles){.spent = spent < FIRST_HOST_ID - HANDLE_LIMIT ? spent : 0};
}

int handles_add(struct handles *handles, struct request *request, struct handle handle)
{
    if (handles->all.count < HANDLE_LIMIT &&
        (!handle.text || (handle.text = arena_strdup(&handles->arena, handle.text))) &&
        ARRAY_APPEND(&handles->arena, &handles->all, handle))
        return handles->spent + (int)handles->all.count;
    request_fail(request, "too many values have been asked for at this stop");
    return 0;
}

bool handles_find(const struct handles *handles, struct request *request, const char *key,
                  struct handle *handle)
{
    int64_t index = request_integer(request, request->arguments, key, 0, REQUIRED) - handles->spent;
    if (index < 1 || (size_t)index > handles->all.count) {
        request_fail(request, "'%s' is not one of this stop", key);
        return false;
    }
    *handle = handles->all.items[index - 1];
    return !request->has_failed;
}
