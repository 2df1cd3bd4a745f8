#include "debugger/oneapi/oneapi.h"

#include <stdlib.h>

#include "debugger/core/work-item.h"

bool oneapi_knows(const struct gpu *gpu)
{
    return gpu->generation >= GPU_GENERATION_XE_HP;
}

void oneapi_reset(struct oneapi *oneapi)
{
    while (oneapi->libraries.count)
        oneapi_drop_library(oneapi, oneapi->libraries.count - 1);
    free(oneapi->libraries.items);
    buffer_deinit(&oneapi->end);
    buffer_deinit(&oneapi->words);
    *oneapi =
        (struct oneapi){oneapi->remote, oneapi->debugger, .bytes_placed = oneapi->bytes_placed};
}

struct emu_thread *oneapi_thread(const struct oneapi *oneapi, uint32_t id)
{
    const struct execution *execution = oneapi->debugger->execution;
    if (!execution || oneapi->is_loading || id - 1 >= execution->thread_count ||
        execution_state(execution, id - 1) == EMU_THREAD_DONE)
        return NULL;
    return execution->threads[id - 1].emulated;
}

static void list_features(struct oneapi *oneapi, const char *text)
{
    (void)text;
    buffer_printf(&oneapi->remote->reply,
                  "PacketSize=%x;QStartNoAckMode+;multiprocess+;swbreak+;vContSupported+;"
                  "qXfer:features:read+;qXfer:libraries:read+;qXfer:threads:read+;"
                  "multi-address-space+;unavailable+;qXfer:exec-file:read+;vAck:in-memory-library+;"
                  "QEnvironmentHexEncoded+;QEnvironmentUnset+;QEnvironmentReset+;QSetWorkingDir+",
                  CONNECTION_PACKET_LIMIT);
}

static void start(struct oneapi *oneapi, const char *text)
{
    oneapi_reset(oneapi);
    inferior_end(&oneapi->remote->inferior);
    if (!remote_start(oneapi->remote, text))
        return;
    oneapi->thread_count = 1;
    oneapi->grf_count = ONEAPI_USUAL_GRF_COUNT;
    oneapi_report_stop(oneapi, 1, GDB_SIGNAL_TRAP, "");
}

static void end(struct oneapi *oneapi, const char *text)
{
    (void)text;
    oneapi_reset(oneapi);
    inferior_end(&oneapi->remote->inferior);
    remote_put_status(oneapi->remote, true);
}

static void is_alive(struct oneapi *oneapi, const char *text)
{
    remote_put_status(oneapi->remote, packet_take_thread(&text) - 1 < oneapi->thread_count);
}

static void send_target(struct oneapi *oneapi, const char *text)
{
    unsigned grf_count = ONEAPI_USUAL_GRF_COUNT;
    /* A thread's own description is named by its number of registers. */
    if (packet_take(&text, "target-id-"))
        grf_count = strtoul(text, NULL, 10) > grf_count ? 2 * grf_count : grf_count;
    while (*text && *text++ != ':')
        continue;
    SCOPED(buffer) xml = {0};
    oneapi_describe_target(oneapi, grf_count, &xml);
    remote_put_document(oneapi->remote, text, &xml);
}

/* A GPU has none. */
static void send_executable(struct oneapi *oneapi, const char *text)
{
    (void)text;
    buffer_puts(&oneapi->remote->reply, "l");
}

static void send_libraries(struct oneapi *oneapi, const char *text)
{
    SCOPED(buffer) xml = {0};
    oneapi_describe_libraries(oneapi, &xml);
    remote_put_document(oneapi->remote, text, &xml);
}

/* The texts hold only digits and our own words, so they need no escaping. */
static void send_threads(struct oneapi *oneapi, const char *text)
{
    SCOPED(buffer) xml = {0};
    buffer_puts(&xml, "<threads>");
    for (uint32_t id = 1; id <= oneapi->thread_count; id++) {
        buffer_printf(&xml, "<thread id=\"p%x.%x\" id_str=\"hardware thread %u\"",
                      oneapi->remote->pid, id, id - 1);
        if (oneapi->has_own_descriptions)
            buffer_printf(&xml, " tdesc=\"%u\"", oneapi->grf_count);
        buffer_puts(&xml, ">");
        if (oneapi_thread(oneapi, id)) {
            buffer_puts(&xml, "from ");
            work_item_name(oneapi->debugger->execution, (struct lane){id - 1, 0}, &xml);
            if (execution_state(oneapi->debugger->execution, id - 1) == EMU_THREAD_AT_BARRIER)
                buffer_puts(&xml, ", at a barrier");
        }
        buffer_puts(&xml, "</thread>");
    }
    buffer_puts(&xml, "</threads>");
    remote_put_document(oneapi->remote, text, &xml);
}

/* By the text that a packet begins with. As on a GPU, GDB sets a bit in the instruction for a
 * breakpoint and cannot go back, so "Z" and "b" are unknown. */
static const struct {
    const char *name;
    void (*handle)(struct oneapi *oneapi, const char *text);
} packets[] = {
    {"m", oneapi_read_memory},
    {"M", oneapi_write_memory},
    {"g", oneapi_read_registers},
    {"P", oneapi_write_register},
    {"T", is_alive},
    {"vCont;", oneapi_resume},
    {"vRun", start},
    {"vKill", end},
    {"vAck:in-memory-library:", oneapi_acknowledge_library},
    {"qRcmd,", oneapi_monitor},
    {"qSupported", list_features},
    {"qXfer:exec-file:read:", send_executable},
    {"qXfer:features:read:", send_target},
    {"qXfer:libraries:read::", send_libraries},
    {"qXfer:threads:read::", send_threads},
};

struct stub {
    /* First, so that handle_packet can find the rest. */
    struct remote remote;
    struct oneapi oneapi;
};

static bool handle_packet(struct remote *remote, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(packets); i++) {
        if (packet_take(&text, packets[i].name)) {
            packets[i].handle(&((struct stub *)remote)->oneapi, text);
            return true;
        }
    }
    return false;
}

void oneapi_serve(int descriptor, const struct stub_options *options)
{
    struct stub stub = {.oneapi = {&stub.remote, .debugger = &stub.remote.inferior.debugger}};
    remote_init(&stub.remote, descriptor, options);
    remote_serve(&stub.remote, handle_packet);
    oneapi_reset(&stub.oneapi);
    remote_deinit(&stub.remote);
}
