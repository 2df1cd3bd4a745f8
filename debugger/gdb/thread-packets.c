#include "debugger/gdb/thread-packets.h"

#include "debugger/gdb/view.h"

void thread_packet_select(struct session *session, const char *text)
{
    bool is_for_resuming = !packet_take(&text, "g") && packet_take(&text, "c");
    uint32_t thread = session_take_thread(&text);
    if (is_for_resuming)
        session->resumed_thread = thread;
    else if (thread)
        session->selected_thread = thread;
    buffer_puts(&session->reply, "OK");
}

void thread_packet_is_alive(struct session *session, const char *text)
{
    uint32_t thread = session_take_thread(&text);
    bool is_alive = thread == HOST_THREAD ? session->process.server != NULL
                                          : view_of_thread(session, thread).is_work_item;
    buffer_puts(&session->reply, is_alive ? "OK" : "E01");
}

void thread_packet_current(struct session *session, const char *text)
{
    (void)text;
    if (session->process.server) {
        buffer_puts(&session->reply, "QC");
        session_put_thread(session, session->selected_thread);
    }
}

/* Names hold only digits and our own words, so they need no escaping. */
static void write_document(struct session *session, struct buffer *xml)
{
    struct process *process = &session->process;
    unsigned pid = (unsigned)process->pid;
    buffer_puts(xml, "<threads>");
    if (process->server)
        buffer_printf(xml, "<thread id=\"p%x.%x\" name=\"host\"/>", pid, HOST_THREAD);
    for (size_t i = 0; i < process->threads.listed.count; i++) {
        const struct gdb_thread *thread = &process->threads.listed.items[i];
        buffer_printf(xml, "<thread id=\"p%x.%x\" name=\"", pid, thread->id);
        threads_describe_item(process->execution, thread->lane, xml);
        buffer_puts(xml, "\">");
        threads_describe_state(process->execution, thread->lane, xml);
        buffer_puts(xml, "</thread>");
    }
    buffer_puts(xml, "</threads>");
}

void thread_packet_document(struct session *session, const char *text)
{
    struct buffer xml = {0};
    session->reads_thread_names = true;
    threads_update_list(&session->process.threads, session->process.execution);
    write_document(session, &xml);
    session_send_document(session, text, &xml);
}

void thread_packet_list(struct session *session, const char *text)
{
    (void)text;
    struct process *process = &session->process;
    buffer_puts(&session->reply, process->server ? "m" : "l");
    if (!process->server)
        return;
    threads_update_list(&process->threads, process->execution);
    session_put_thread(session, HOST_THREAD);
    for (size_t i = 0; i < process->threads.listed.count; i++) {
        buffer_puts(&session->reply, ",");
        session_put_thread(session, process->threads.listed.items[i].id);
    }
}

void thread_packet_describe(struct session *session, const char *text)
{
    struct view view = view_of_thread(session, session_take_thread(&text));
    struct buffer words = {0};
    if (view.is_work_item) {
        threads_describe_item(session->process.execution, view.lane, &words);
        buffer_puts(&words, ", ");
        threads_describe_state(session->process.execution, view.lane, &words);
    } else {
        buffer_puts(&words, "the program that launches the kernels");
    }
    packet_put_hex(&session->reply, words.data, words.size);
    buffer_deinit(&words);
}
