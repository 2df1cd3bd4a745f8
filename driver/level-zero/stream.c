#include "driver/level-zero/stream.h"

#include "driver/client/fork.h"

/* One execution of a command, with the fences that its events had when it was submitted. */
struct submission {
    struct task task;
    void *owner;
    /* NULL for one that only ends a fence. */
    struct command *command;
    struct fence *subject;
};

/* Guards which fence an event has, and the failure. It also keeps the commands of a list together.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_untold_failure;
static struct error untold_failure;

FORK_TAKES(lock, FORK_RANK_FRONT_END)

static ze_kernel_timestamp_data_t times_of(const struct fence *fence)
{
    struct fence_state state = fence_read(fence);
    return (ze_kernel_timestamp_data_t){state.times[STAGE_RUNNING], state.times[STAGE_ENDED]};
}

static void carry_out(const struct command *command, struct fence *subject)
{
    uint8_t *target = command->target.bytes;
    ze_kernel_timestamp_data_t times =
        subject ? times_of(subject) : (ze_kernel_timestamp_data_t){0};
    switch (command->kind) {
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
    case COMMAND_RESET_EVENT:
        fence_reset(subject);
        break;
    case COMMAND_BARRIER:
    case COMMAND_LAUNCH:
        break;
    }
}

static void run_submission(struct task *task)
{
    const struct submission *submission = (const struct submission *)task;
    if (submission->command)
        carry_out(submission->command, submission->subject);
}

/* An event is set even if its command has failed. */
static int end_submission(struct task *task, enum task_result result, const struct error *error)
{
    (void)task;
    if (result != TASK_FAILED)
        return 0;
    pthread_mutex_lock(&lock);
    if (!has_untold_failure)
        untold_failure = *error;
    has_untold_failure = true;
    pthread_mutex_unlock(&lock);
    return 0;
}

static void destroy_submission(struct task *task)
{
    struct submission *submission = (struct submission *)task;
    task_deinit(task);
    fence_release(submission->subject);
    object_release(submission->command);
    object_release(submission->owner);
    free(submission);
}

static bool submission_uses(const struct task *task, struct allocation allocation)
{
    const struct command *command = ((const struct submission *)task)->command;
    return command && ((uintptr_t)command->target.bytes - allocation.address < allocation.size ||
                       (uintptr_t)command->source.bytes - allocation.address < allocation.size);
}

static bool renew(struct fence **fence)
{
    struct fence *fresh = fence_create(STAGE_QUEUED);
    if (!fresh)
        return false;
    fence_release(*fence);
    *fence = fresh;
    return true;
}

static bool take_fences(struct submission *submission, const struct command *command)
{
    FOR_EACH (wait, &command->waits)
        if (!task_add_wait(&submission->task, (*wait)->fence))
            return false;
    if (command->subject)
        submission->subject = fence_retain(command->subject->fence);
    ze_event_handle_t event = command->event;
    if (event && event->is_counter_based && !renew(&event->fence))
        return false;
    submission->task.fence = event ? fence_retain(event->fence) : NULL;
    return true;
}

static enum task_kind kind_of(const struct command *command)
{
    if (!command || command->kind == COMMAND_BARRIER || command->kind == COMMAND_RESET_EVENT)
        return TASK_MARKER;
    return command->kind == COMMAND_LAUNCH ? TASK_LAUNCH : TASK_TRANSFER;
}

/* It takes a command or a fence. */
static bool add(struct stream *stream, void *owner, struct command *command, struct fence *fence)
{
    static const struct task_type type = {run_submission, end_submission, destroy_submission,
                                          submission_uses};
    struct submission *submission = malloc(sizeof *submission);
    if (!submission)
        return false;
    *submission = (struct submission){
        {&type, kind_of(command), command ? &command->launch : NULL, stream, .follows_all = true,
         .fence = fence_retain(fence)},
        object_retain(owner),
        object_retain(command),
        NULL,
    };
    if ((!command || take_fences(submission, command)) && task_submit(&submission->task))
        return true;
    destroy_submission(&submission->task);
    return false;
}

/* Intel's driver has this one code for a kernel that faults or hangs. */
static ze_result_t result_of(bool is_done)
{
    ze_result_t result = is_done ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
    pthread_mutex_lock(&lock);
    if (has_untold_failure)
        result = driver_fail(ZE_RESULT_ERROR_DEVICE_LOST, &untold_failure);
    has_untold_failure = false;
    pthread_mutex_unlock(&lock);
    return result;
}

ze_result_t queue_submit(struct queue *queue, void *owner, struct command *const *commands,
                         size_t count, struct fence **fence)
{
    bool has_room = true;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; has_room && i < count; i++)
        has_room = add(&queue->stream, owner, commands[i], NULL);
    if (has_room && fence)
        has_room = renew(fence) && add(&queue->stream, owner, NULL, *fence);
    pthread_mutex_unlock(&lock);
    tasks_run();
    REQUIRE(has_room, OUT_OF_HOST_MEMORY);
    return queue->is_synchronous ? queue_synchronize(queue, WAIT_FOR_EVER) : result_of(true);
}

ze_result_t queue_synchronize(const struct queue *queue, uint64_t timeout)
{
    return result_of(stream_wait(queue ? &queue->stream : NULL, timeout));
}

ze_result_t fence_synchronize(struct fence *const *fence, uint64_t timeout,
                              ze_kernel_timestamp_data_t *times)
{
    pthread_mutex_lock(&lock);
    struct fence *own = fence_retain(*fence);
    pthread_mutex_unlock(&lock);
    bool has_ended = own && fence_wait(own, timeout);
    if (has_ended && times)
        *times = times_of(own);
    fence_release(own);
    return result_of(has_ended);
}

void fence_forget(struct fence **fence)
{
    pthread_mutex_lock(&lock);
    fence_release(*fence);
    *fence = NULL;
    pthread_mutex_unlock(&lock);
}
