#include "debugger/gdb/session.h"

#include "debugger/gdb/view.h"

uint32_t session_take_thread(const char **text)
{
    if (packet_take(text, "p")) {
        packet_take_number(text);
        if (!packet_take(text, "."))
            return 0;
    }
    uint64_t thread = packet_take_number(text);
    return thread < UINT32_MAX ? (uint32_t)thread : 0;
}

void session_put_thread(struct session *session, uint32_t thread)
{
    buffer_printf(&session->reply, "p%x.%x", (unsigned)session->process.pid, thread);
}

void session_send_document(struct session *session, const char *text, struct buffer *xml)
{
    uint64_t offset = packet_take_number(&text);
    packet_take(&text, ",");
    uint64_t size = packet_take_number(&text);
    size_t left = offset < xml->size ? xml->size - offset : 0;
    buffer_puts(&session->reply, xml->failed ? "E01" : left > size ? "m" : "l");
    if (left && !xml->failed)
        buffer_append(&session->reply, xml->data + offset, left > size ? size : left);
    buffer_deinit(xml);
}

void session_report_stop(struct session *session, uint32_t thread, enum gdb_signal signal,
                         const char *reason)
{
    struct buffer *reply = &session->reply;
    buffer_printf(reply, "T%02x%sthread:", signal, reason);
    session_put_thread(session, thread);
    buffer_puts(reply, ";");

    /* Sending the registers along saves GDB a round trip. */
    struct view view = view_of_thread(session, thread);
    uint64_t registers[VIEW_REGISTER_COUNT];
    view_registers(&view, registers);
    for (unsigned i = 0; i < VIEW_REGISTER_COUNT; i++) {
        buffer_printf(reply, "%02x:", i);
        packet_put_hex(reply, &registers[i], sizeof registers[i]);
        buffer_puts(reply, ";");
    }
    session->selected_thread = thread;
    buffer_truncate(&session->note, 0);
    buffer_truncate(&session->last_stop, 0);
    buffer_append(&session->last_stop, reply->data, reply->size);
}
