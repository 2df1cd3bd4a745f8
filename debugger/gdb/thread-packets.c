/* The packets that list and describe threads. */
#include "debugger/core/work-item.h"
#include "debugger/gdb/packets.h"
#include "debugger/gdb/view.h"

void thread_packet_is_alive(struct session *session, const char *text)
{
    uint32_t thread = packet_take_thread(&text);
    bool is_alive = thread == HOST_THREAD ? session->remote.inferior.server != NULL
                                          : view_of_thread(session, thread).is_work_item;
    remote_put_status(&session->remote, is_alive);
}

/* Names hold only digits and our own words, so they need no escaping. */
static void write_document(struct session *session, struct buffer *xml)
{
    unsigned pid = session->remote.pid;
    buffer_puts(xml, "<threads>");
    if (session->remote.inferior.server)
        buffer_printf(xml, "<thread id=\"p%x.%x\" name=\"host\"/>", pid, HOST_THREAD);
    FOR_EACH (thread, &session->process.threads.listed) {
        buffer_printf(xml, "<thread id=\"p%x.%x\" name=\"", pid, thread->id);
        work_item_name(session->debugger->execution, thread->lane, xml);
        buffer_puts(xml, "\">");
        work_item_describe(session->debugger->execution, thread->lane, xml);
        buffer_puts(xml, "</thread>");
    }
    buffer_puts(xml, "</threads>");
}

void thread_packet_document(struct session *session, const char *text)
{
    SCOPED(buffer) xml = {0};
    session->reads_thread_names = true;
    threads_update_list(&session->process.threads, session->debugger->execution);
    write_document(session, &xml);
    remote_put_document(&session->remote, text, &xml);
}

void thread_packet_list(struct session *session, const char *text)
{
    (void)text;
    struct process *process = &session->process;
    buffer_puts(&session->remote.reply, session->remote.inferior.server ? "m" : "l");
    if (!session->remote.inferior.server)
        return;
    threads_update_list(&process->threads, session->debugger->execution);
    remote_put_thread(&session->remote, HOST_THREAD);
    FOR_EACH (thread, &process->threads.listed) {
        buffer_puts(&session->remote.reply, ",");
        remote_put_thread(&session->remote, thread->id);
    }
}

void thread_packet_describe(struct session *session, const char *text)
{
    struct view view = view_of_thread(session, packet_take_thread(&text));
    SCOPED(buffer) words = {0};
    if (view.is_work_item) {
        work_item_name(session->debugger->execution, view.lane, &words);
        buffer_puts(&words, ", ");
        work_item_describe(session->debugger->execution, view.lane, &words);
    } else {
        buffer_puts(&words, "the program that launches the kernels");
    }
    packet_put_hex(&session->remote.reply, words.data, words.size);
}
