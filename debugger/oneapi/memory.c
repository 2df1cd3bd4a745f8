/* Code and ELF images are the libraries'. All other memory is as the selected thread's first lane
 * sees it (debugger/remote/addresses.h). */
#include <string.h>

#include "debugger/oneapi/oneapi.h"
#include "debugger/remote/addresses.h"
#include "dwarf/model/oneapi-dialect.h"

struct request {
    /* As addresses.h counts them. */
    uint64_t address, size;
    /* Where it lies in a library; else both are null. */
    struct oneapi_library *library;
    struct buffer *holder;
    uint64_t offset;
};

static bool lies_in(struct request *request, struct buffer *holder, uint64_t address)
{
    request->offset = request->address - address;
    request->holder = request->offset < holder->size ? holder : NULL;
    return request->holder;
}

/* "ADDRESS,SIZE", with "@1" after the address for local memory. */
static struct request take_request(struct oneapi *oneapi, const char **text)
{
    struct request request = {.address = packet_take_number(text)};
    bool is_local = packet_take(text, "@") && packet_take_number(text) == 1;
    packet_take(text, ",");
    request.size = packet_take_number(text);
    if (is_local)
        request.address = ONEAPI_LOCAL_TAG | (uint32_t)request.address;
    else if (request.address - ONEAPI_HEAP_BASE - RUNTIME_CODE_BASE <=
             UINT32_MAX - RUNTIME_CODE_BASE)
        request.address -= ONEAPI_HEAP_BASE;
    for (size_t i = 0; i < oneapi->libraries.count && !request.library; i++) {
        struct oneapi_library *library = &oneapi->libraries.items[i];
        if (lies_in(&request, &library->code, library->code_address) ||
            lies_in(&request, &library->image, library->image_address))
            request.library = library;
    }
    return request;
}

/* False if the address is not the GPU's, or no kernel runs. */
static bool find_storage(const struct oneapi *oneapi, uint64_t address, struct storage *storage)
{
    uint32_t id = oneapi->remote->selected_thread;
    return address_to_storage(oneapi->debugger->execution,
                              oneapi_thread(oneapi, id) ? &(struct lane){id - 1, 0} : NULL, address,
                              storage);
}

/* As "run" begins, the registers are zeros. On Xe-HPG, GDB warns unless they lead to implicit
 * arguments: their size, version, dimensions and SIMD width. */
static const uint8_t idle_arguments[104] = {sizeof idle_arguments, 0, 1, 8};

void oneapi_read_memory(struct oneapi *oneapi, const char *text)
{
    struct request request = take_request(oneapi, &text);
    struct storage storage;
    struct span span = {0};
    if (request.holder)
        span = span_in(request.holder->data, request.holder->size, request.offset);
    else if (!oneapi->resumed_thread)
        span = span_in(idle_arguments, sizeof idle_arguments, request.address);
    else if (find_storage(oneapi, request.address, &storage))
        span = storage_find(oneapi->debugger->execution, &storage);
    remote_put_memory(oneapi->remote, span, request.size);
}

/* The code was decoded when it was loaded, so only an instruction's breakpoint bit can change. */
static bool write_code(struct oneapi *oneapi, const struct request *request, uint8_t *bytes)
{
    uint8_t *code = request->holder->data + request->offset;
    if (request->size < EMU_CODE_ALIGNMENT || request->offset % EMU_CODE_ALIGNMENT ||
        request->size > request->holder->size - request->offset)
        return false;
    bool is_compacted = code[3] & 0x20;
    size_t at = is_compacted ? 0 : 3;
    uint8_t bit = is_compacted ? 0x80 : 0x40, wanted = bytes[at];
    bytes[at] = (wanted & ~bit) | (code[at] & bit);
    if (memcmp(code, bytes, request->size) != 0)
        return false;
    code[at] = wanted;
    if (wanted & bit)
        return breakpoints_insert(&oneapi->debugger->breakpoints, request->address);
    breakpoints_remove(&oneapi->debugger->breakpoints, request->address);
    return true;
}

static bool write_bytes(struct oneapi *oneapi, const struct request *request, uint8_t *bytes)
{
    if (request->library)
        return request->holder == &request->library->code && write_code(oneapi, request, bytes);
    struct storage storage;
    return find_storage(oneapi, request->address, &storage) &&
           debugger_write(oneapi->debugger, &storage, bytes, request->size);
}

void oneapi_write_memory(struct oneapi *oneapi, const char *text)
{
    struct request request = take_request(oneapi, &text);
    SCOPED(buffer) bytes = {0};
    packet_take(&text, ":");
    packet_take_hex(&text, &bytes, request.size);
    bool ok =
        bytes.size == request.size && (!bytes.size || write_bytes(oneapi, &request, bytes.data));
    remote_put_status(oneapi->remote, ok);
}
