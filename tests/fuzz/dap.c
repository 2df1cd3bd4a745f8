/* What an editor sends, in pieces of any size: framing, requests and the arguments of a launch. */
#include "debugger/dap/launch-arguments.h"
#include "tests/fuzz/fuzz.h"

/* Whatever came, the answer must be a message that can be read back. */
static void answer(const struct request *request)
{
    SCOPED(wire) echo = {0};
    struct error error;
    const char *body;
    size_t size;
    json_t *response = request_response(request, NULL);
    REQUIRE(response);
    wire_put(response, &echo.input);
    REQUIRE(wire_take(&echo, &body, &size, &error) == WIRE_MESSAGE);
    json_t *read = json_loadb(body, size, 0, NULL);
    REQUIRE(json_equal(read, response));
    json_decref(read);
    json_decref(response);
}

static size_t serve(const uint8_t *data, size_t size, size_t piece)
{
    SCOPED(wire) wire = {0};
    size_t count = 0;
    for (size_t done = 0; done < size; done += piece) {
        buffer_append(&wire.input, data + done, piece < size - done ? piece : size - done);
        for (;; count++) {
            SCOPED(request) request = {.command = "", .tells_user = true};
            struct launch_arguments launch;
            const char *body;
            size_t length;
            enum wire_outcome outcome = wire_take(&wire, &body, &length, &request.error);
            if (outcome == WIRE_INCOMPLETE)
                break;
            request.has_failed = outcome == WIRE_REFUSED;
            if (outcome == WIRE_MESSAGE)
                request_parse(&request, body, length);
            if (launch_arguments_read(&request, &launch))
                REQUIRE(launch.replay || launch.words.items[0]);
            answer(&request);
        }
        REQUIRE(wire.input.size <= WIRE_HEADER_LIMIT + WIRE_BODY_LIMIT);
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(serve(data, size, size) == serve(data, size, 1 + size % 7));
    json_t *text =
        wire_bytes(size ? data : (const uint8_t *)"", size - wire_unfinished(data, size));
    REQUIRE(text);
    json_decref(text);
    return 0;
}
