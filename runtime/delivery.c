#include "runtime/delivery.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/message.h"
#include "base/text.h"
#include "runtime/subreaper.h"

#define MAILBOX_PREFIX "reports-"
#define REPORTED_FILE "reported"

void recipient_init(struct recipient *recipient, struct deliveries *deliveries, int socket)
{
    *recipient = (struct recipient){.deliveries = deliveries};
    struct ucred peer = {0};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    pid_t process = peer.pid;
    for (size_t i = 0; i < DELIVERY_ANCESTOR_LIMIT && process > 0 && process != getpid(); i++) {
        recipient->ancestors[i] = process;
        process = subreaper_parent_of(process);
    }
}

void recipient_reset(struct recipient *recipient)
{
    recipient->has_mail = recipient->is_interrupted = false;
    buffer_deinit(&recipient->raised);
}

static bool count_repeat(const char *path)
{
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        return false;
    file_write_all(file, "", 1);
    close(file);
    return true;
}

static bool post(const struct recipient *recipient, enum report_kind kind, const char *summary,
                 const char *text)
{
    struct deliveries *deliveries = recipient->deliveries;
    SCOPED(arena) arena = {0};
    const char *contents = arena_printf(&arena, "%" PRIu64 " %s\n%s", ++deliveries->posted_count,
                                        kind == REPORT_FINDING ? "finding" : "note", text);
    for (size_t i = 0; i < DELIVERY_ANCESTOR_LIMIT && recipient->ancestors[i]; i++) {
        const char *path =
            arena_printf(&arena, "%s/" MAILBOX_PREFIX "%d/%016" PRIx64, deliveries->session_folder,
                         (int)recipient->ancestors[i], hash_text(HASH_START, summary));
        struct error error;
        if (arena.failed)
            break;
        if (count_repeat(path) || file_write(path, contents, strlen(contents), &error))
            return true;
        /* Most processes have no mailbox. */
        if (errno != ENOENT) {
            message_print("a report cannot go to its test or cell: %s", error.message);
            break;
        }
    }
    return false;
}

bool recipient_offer(struct recipient *recipient, enum report_kind kind, const char *summary,
                     const char *text)
{
    struct deliveries *deliveries = recipient->deliveries;
    SCOPED(buffer) safe = {0};
    /* An escape has four characters. */
    size_t room = 4 * strlen(text) + 2;
    if (!buffer_extend(&safe, room))
        return false;
    text_copy_safely((char *)safe.data, room, text);
    bool is_posted = post(recipient, kind, summary, buffer_text(&safe));
    recipient->has_mail |= is_posted;
    if (!deliveries->raises || recipient->is_interrupted)
        return is_posted;
    if (!is_posted && !recipient->raised.size && deliveries->raised_count++ == 0)
        buffer_printf(&deliveries->first_raised, "%.*s", (int)strcspn(summary, "\n"), summary);
    buffer_printf(&recipient->raised, "%s%s", recipient->raised.size ? "\n" : "",
                  buffer_text(&safe));
    return true;
}

struct unread_report {
    uint32_t serial;
    const char *text;
};

/* Returns whether any is a finding. */
static bool print_unread(const char *mailbox)
{
    SCOPED(arena) arena = {0};
    ARRAY(struct unread_report) reports = {0};
    bool has_finding = false;
    struct file_paths files = file_list(mailbox, "[0-9a-f]*", &arena);
    FOR_EACH (path, &files) {
        SCOPED(buffer) contents = {0};
        struct error ignored;
        file_read(*path, &contents, &ignored);
        char *kind;
        uint32_t serial = (uint32_t)strtoul(buffer_text(&contents), &kind, 10);
        const char *end = strchr(kind, '\n'), *text = end ? arena_strdup(&arena, end + 1) : NULL;
        if (text)
            ARRAY_APPEND(&arena, &reports, {serial, text});
        has_finding |= text_starts_with(kind, " finding");
    }
    ARRAY_SORT_BY(&reports, serial);
    FOR_EACH (report, &reports)
        message_print("%s", report->text);
    return has_finding;
}

/* Nobody may have seen it: `jupyter execute` drops what the cells show. */
static void name_first_shown(const char *path)
{
    SCOPED(buffer) first = {0};
    struct error ignored;
    file_read(path, &first, &ignored);
    message_print("the exit status is 1 because of a report in a test or a notebook's cell; "
                  "the first: %s",
                  buffer_text(&first));
}

bool deliveries_finish(struct deliveries *deliveries, bool has_succeeded)
{
    SCOPED(arena) arena = {0};
    uint64_t raised = deliveries->raised_count;
    struct file_paths shown = file_list(deliveries->session_folder, REPORTED_FILE, &arena);
    bool fails = raised || shown.count;
    struct file_paths mailboxes = file_list(deliveries->session_folder, MAILBOX_PREFIX "*", &arena);
    FOR_EACH (mailbox, &mailboxes)
        fails |= print_unread(*mailbox);
    if (shown.count && has_succeeded)
        name_first_shown(shown.items[0]);
    if (raised && has_succeeded)
        message_print("the program went on after %" PRIu64 " launch%s that raised; the first: %s",
                      raised, raised == 1 ? "" : "es", buffer_text(&deliveries->first_raised));
    buffer_deinit(&deliveries->first_raised);
    *deliveries = (struct deliveries){0};
    return fails;
}
