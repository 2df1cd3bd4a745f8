#include "debugger/oneapi/oneapi.h"

#include <stdlib.h>

#include "debugger/gdb/process.h"
#include "debugger/gdb/threads.h"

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
    *oneapi = (struct oneapi){.session = oneapi->session, .bytes_placed = oneapi->bytes_placed};
}

struct emu_thread *oneapi_thread(const struct oneapi *oneapi, uint32_t id)
{
    const struct execution *execution = oneapi->session->process.execution;
    if (!execution || oneapi->is_loading || id - 1 >= execution->thread_count ||
        execution_state(execution, id - 1) == EMU_THREAD_DONE)
        return NULL;
    return execution->threads[id - 1].emulated;
}

static void list_features(struct oneapi *oneapi, const char *text)
{
    (void)text;
    buffer_printf(&oneapi->session->reply,
                  "PacketSize=%x;QStartNoAckMode+;multiprocess+;swbreak+;vContSupported+;"
                  "qXfer:features:read+;qXfer:libraries:read+;qXfer:threads:read+;"
                  "multi-address-space+;unavailable+;qXfer:exec-file:read+;vAck:in-memory-library+;"
                  "QEnvironmentHexEncoded+;QEnvironmentUnset+;QEnvironmentReset+;QSetWorkingDir+",
                  CONNECTION_PACKET_LIMIT);
}

static void start(struct oneapi *oneapi, const char *text)
{
    oneapi_reset(oneapi);
    process_start(oneapi->session, text);
    if (!oneapi->session->process.server)
        return;
    oneapi->thread_count = 1;
    oneapi->grf_count = ONEAPI_USUAL_GRF_COUNT;
    oneapi_report_stop(oneapi, 1, GDB_SIGNAL_TRAP, "");
}

static void end(struct oneapi *oneapi, const char *text)
{
    oneapi_reset(oneapi);
    process_kill(oneapi->session, text);
}

static void is_alive(struct oneapi *oneapi, const char *text)
{
    buffer_puts(&oneapi->session->reply,
                session_take_thread(&text) - 1 < oneapi->thread_count ? "OK" : "E01");
}

static void send_target(struct oneapi *oneapi, const char *text)
{
    unsigned grf_count = ONEAPI_USUAL_GRF_COUNT;
    /* A thread's own description is named by its number of registers. */
    if (packet_take(&text, "target-id-"))
        grf_count = strtoul(text, NULL, 10) > grf_count ? 2 * grf_count : grf_count;
    while (*text && *text++ != ':')
        continue;
    struct buffer xml = {0};
    oneapi_describe_target(oneapi, grf_count, &xml);
    session_send_document(oneapi->session, text, &xml);
}

/* A GPU has none. */
static void send_executable(struct oneapi *oneapi, const char *text)
{
    (void)text;
    buffer_puts(&oneapi->session->reply, "l");
}

static void send_libraries(struct oneapi *oneapi, const char *text)
{
    struct buffer xml = {0};
    oneapi_describe_libraries(oneapi, &xml);
    session_send_document(oneapi->session, text, &xml);
}

/* The texts hold only digits and our own words, so they need no escaping. */
static void send_threads(struct oneapi *oneapi, const char *text)
{
    const struct process *process = &oneapi->session->process;
    struct buffer xml = {0};
    buffer_puts(&xml, "<threads>");
    for (uint32_t id = 1; id <= oneapi->thread_count; id++) {
        buffer_printf(&xml, "<thread id=\"p%x.%x\" id_str=\"hardware thread %u\"",
                      (unsigned)process->pid, id, id - 1);
        if (oneapi->has_own_descriptions)
            buffer_printf(&xml, " tdesc=\"%u\"", oneapi->grf_count);
        buffer_puts(&xml, ">");
        if (oneapi_thread(oneapi, id)) {
            buffer_puts(&xml, "from ");
            threads_describe_item(process->execution, (struct lane){id - 1, 0}, &xml);
            if (execution_state(process->execution, id - 1) == EMU_THREAD_AT_BARRIER)
                buffer_puts(&xml, ", at a barrier");
        }
        buffer_puts(&xml, "</thread>");
    }
    buffer_puts(&xml, "</threads>");
    session_send_document(oneapi->session, text, &xml);
}

/* By the text that a packet begins with. One with no handler gets the empty reply. */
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
    {"qSupported", list_features},
    {"qXfer:exec-file:read:", send_executable},
    {"qXfer:features:read:", send_target},
    {"qXfer:libraries:read::", send_libraries},
    {"qXfer:threads:read::", send_threads},
    /* As on a GPU, GDB sets a bit in the instruction for a breakpoint, and cannot go back. */
    {"Z", NULL},
    {"z", NULL},
    {"b", NULL},
    {"qRcmd", NULL},
    {"qfThreadInfo", NULL},
    {"qThreadExtraInfo", NULL},
};

bool oneapi_handle_packet(struct oneapi *oneapi, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(packets); i++) {
        if (!packet_take(&text, packets[i].name))
            continue;
        if (packets[i].handle)
            packets[i].handle(oneapi, text);
        return true;
    }
    return false;
}
