#include "driver/level-zero/stream.h"

#include <pthread.h>
#include <time.h>

#define NANOSECONDS 1000000000

/* One execution of a command, with the signals that its events had when it was submitted. */
struct submission {
    struct submission *next;
    void *owner;
    /* NULL for one that only sets a fence. */
    struct command *command;
    struct signal *signal, *subject;
    size_t wait_count;
    struct signal *waits[];
};

/* Guards all streams and signals, and which signal an event has. It is not held while a command
 * runs. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static struct stream *busy_streams;
static ARRAY(struct allocation) deferred_frees;
static bool has_untold_failure;
static struct error untold_failure;

struct signal *signal_create(bool is_set)
{
    struct signal *signal = object_create(OBJECT_SIGNAL, sizeof *signal, NULL);
    if (signal)
        signal->is_set = is_set;
    return signal;
}

static void submission_destroy(struct submission *submission)
{
    for (size_t i = 0; i < submission->wait_count; i++)
        object_release(submission->waits[i]);
    object_release(submission->signal);
    object_release(submission->subject);
    object_release(submission->command);
    object_release(submission->owner);
    free(submission);
}

static bool take_signals(struct submission *submission, const struct command *command)
{
    FOR_EACH (wait, &command->waits)
        submission->waits[submission->wait_count++] = object_retain((*wait)->signal);
    if (command->subject)
        submission->subject = object_retain(command->subject->signal);
    ze_event_handle_t event = command->event;
    if (event && event->is_counter_based) {
        struct signal *fresh = signal_create(false);
        if (!fresh)
            return false;
        object_release(event->signal);
        event->signal = fresh;
    }
    submission->signal = event ? object_retain(event->signal) : NULL;
    return true;
}

/* It takes a command or a fence. */
static bool add(struct stream *stream, void *owner, struct command *command, struct signal *fence)
{
    size_t wait_count = command ? command->waits.count : 0;
    struct submission *submission =
        calloc(1, sizeof *submission + wait_count * sizeof *submission->waits);
    if (!submission)
        return false;
    submission->owner = object_retain(owner);
    submission->command = object_retain(command);
    submission->signal = object_retain(fence);
    if (command && !take_signals(submission, command)) {
        submission_destroy(submission);
        return false;
    }
    if (stream->first) {
        stream->last->next = submission;
    } else {
        stream->first = submission;
        stream->next = busy_streams;
        busy_streams = stream;
    }
    stream->last = submission;
    return true;
}

static void remove_first(struct stream *stream)
{
    stream->first = stream->first->next;
    if (stream->first)
        return;
    struct stream **link = &busy_streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
}

static bool is_ready(const struct stream *stream)
{
    for (size_t i = 0; i < stream->first->wait_count; i++)
        if (!stream->first->waits[i]->is_set)
            return false;
    return !stream->is_running;
}

static struct stream *find_ready(void)
{
    struct stream *stream = busy_streams;
    while (stream && !is_ready(stream))
        stream = stream->next;
    return stream;
}

static bool uses(const struct command *command, struct allocation allocation)
{
    if (command->kind == COMMAND_LAUNCH)
        return command->reaches_indirectly || work_launch_uses(&command->bytes, allocation);
    return (uintptr_t)command->target.bytes - allocation.address < allocation.size ||
           (uintptr_t)command->source.bytes - allocation.address < allocation.size;
}

static bool is_in_use(struct allocation allocation)
{
    for (const struct stream *stream = busy_streams; stream; stream = stream->next)
        for (const struct submission *each = stream->first; each; each = each->next)
            if (each->command && uses(each->command, allocation))
                return true;
    return false;
}

/* The address of one of the deferred frees that is due, which is taken off the list; or NULL. */
static void *take_unused(void)
{
    for (size_t i = 0; i < deferred_frees.count; i++) {
        struct allocation allocation = deferred_frees.items[i];
        if (!is_in_use(allocation)) {
            ARRAY_REMOVE(&deferred_frees, i);
            return (void *)allocation.address;
        }
    }
    return NULL;
}

/* `times` are those of the subject. */
static bool carry_out(const struct command *command, ze_kernel_timestamp_data_t times,
                      struct error *error)
{
    uint8_t *target = command->target.bytes;
    switch (command->kind) {
    case COMMAND_LAUNCH:
        return work_launch(&command->bytes, error);
    case COMMAND_COPY:
        memory_copy(command->target, command->source, command->region);
        break;
    case COMMAND_FILL: {
        /* The last copy of the pattern may be cut short. */
        size_t size = command->region[0], pattern_size = command->bytes.size;
        memory_fill(target, size, command->bytes.data, pattern_size < size ? pattern_size : size);
        break;
    }
    case COMMAND_WRITE_CLOCK:
        memory_fill(target, sizeof(uint64_t), &(uint64_t){work_clock()}, sizeof(uint64_t));
        break;
    case COMMAND_WRITE_TIMES:
        memory_fill(target, sizeof(ze_kernel_timestamp_result_t),
                    &(ze_kernel_timestamp_result_t){times, times},
                    sizeof(ze_kernel_timestamp_result_t));
        break;
    case COMMAND_BARRIER:
    case COMMAND_RESET_EVENT:
        break;
    }
    return true;
}

/* Called with the lock, which it gives up for a while. */
static bool run_first(struct stream *stream, struct error *error)
{
    struct submission *submission = stream->first;
    const struct command *command = submission->command;
    ze_kernel_timestamp_data_t of_subject = {0}, times = {.kernelStart = work_clock()};
    if (submission->subject)
        of_subject = submission->subject->times;
    stream->is_running = true;
    pthread_mutex_unlock(&lock);
    bool ok = !command || carry_out(command, of_subject, error);
    times.kernelEnd = work_clock();

    pthread_mutex_lock(&lock);
    stream->is_running = false;
    if (submission->subject && command && command->kind == COMMAND_RESET_EVENT)
        submission->subject->is_set = false;
    if (submission->signal) {
        submission->signal->is_set = true;
        submission->signal->times = times;
    }
    remove_first(stream);
    pthread_cond_broadcast(&progress);
    pthread_mutex_unlock(&lock);

    /* Unloading a module and freeing memory wait for any launch of another thread. */
    submission_destroy(submission);
    pthread_mutex_lock(&lock);
    for (void *unused; (unused = take_unused());) {
        pthread_mutex_unlock(&lock);
        memory_free(unused);
        pthread_mutex_lock(&lock);
    }
    return ok;
}

/* `error` is that of the first launch that failed. */
static bool run_ready_commands(struct error *error)
{
    bool ok = true;
    struct error later;
    for (struct stream *stream; (stream = find_ready());)
        ok &= run_first(stream, ok ? error : &later);
    return ok;
}

/* Intel's driver has this one code for a kernel that faults or hangs. */
static ze_result_t launch_failure(const struct error *error)
{
    return driver_fail(ZE_RESULT_ERROR_DEVICE_LOST, error);
}

ze_result_t stream_submit(struct stream *stream, void *owner, struct command *const *commands,
                          size_t count, struct signal *fence)
{
    struct error error;
    bool has_room = true;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; has_room && i < count; i++)
        has_room = add(stream, owner, commands[i], NULL);
    if (has_room && fence) {
        fence->is_set = false;
        has_room = add(stream, owner, NULL, fence);
    }
    bool ok = run_ready_commands(&error);
    pthread_mutex_unlock(&lock);
    REQUIRE(has_room, OUT_OF_HOST_MEMORY);
    if (!ok)
        return launch_failure(&error);
    return stream->is_synchronous ? stream_wait(stream, UINT64_MAX) : ZE_RESULT_SUCCESS;
}

void signal_set(struct signal *signal, bool is_set)
{
    struct error error;
    pthread_mutex_lock(&lock);
    signal->is_set = is_set;
    signal->times.kernelStart = signal->times.kernelEnd = work_clock();
    pthread_cond_broadcast(&progress);
    if (!run_ready_commands(&error) && !has_untold_failure) {
        has_untold_failure = true;
        untold_failure = error;
    }
    pthread_mutex_unlock(&lock);
}

static struct timespec deadline_after(uint64_t timeout)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t fraction = (uint64_t)now.tv_nsec + timeout % NANOSECONDS;
    return (struct timespec){now.tv_sec + (time_t)(timeout / NANOSECONDS + fraction / NANOSECONDS),
                             (long)(fraction % NANOSECONDS)};
}

static bool wait_for_progress(const struct timespec *deadline)
{
    return pthread_cond_clockwait(&progress, &lock, CLOCK_MONOTONIC, deadline) == 0;
}

/* Gives up the lock. */
static ze_result_t end_wait(bool is_done)
{
    ze_result_t result = is_done ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
    if (has_untold_failure)
        result = launch_failure(&untold_failure);
    has_untold_failure = false;
    pthread_mutex_unlock(&lock);
    return result;
}

static bool is_idle(const struct stream *stream)
{
    return stream ? !stream->first : !busy_streams;
}

ze_result_t stream_wait(const struct stream *stream, uint64_t timeout)
{
    struct timespec deadline = deadline_after(timeout);
    pthread_mutex_lock(&lock);
    while (!is_idle(stream) && timeout && wait_for_progress(&deadline))
        continue;
    return end_wait(is_idle(stream));
}

ze_result_t signal_wait(struct signal *const *signal, uint64_t timeout,
                        ze_kernel_timestamp_data_t *times)
{
    struct timespec deadline = deadline_after(timeout);
    pthread_mutex_lock(&lock);
    while (!(*signal)->is_set && timeout && wait_for_progress(&deadline))
        continue;
    if (times)
        *times = (*signal)->times;
    return end_wait((*signal)->is_set);
}

void streams_wait_for_users(struct allocation allocation)
{
    pthread_mutex_lock(&lock);
    while (is_in_use(allocation))
        pthread_cond_wait(&progress, &lock);
    pthread_mutex_unlock(&lock);
}

bool streams_free_after_users(struct allocation allocation)
{
    pthread_mutex_lock(&lock);
    bool is_used = is_in_use(allocation);
    /* Without room to note it, the memory is never freed. */
    if (is_used)
        ARRAY_APPEND(NULL, &deferred_frees, allocation);
    pthread_mutex_unlock(&lock);
    return is_used;
}
