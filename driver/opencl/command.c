#include "driver/opencl/command.h"

#include <pthread.h>
#include <stdlib.h>

struct command {
    cl_event event;
    ARRAY(cl_event) waits;
    struct action action;
    struct arena arena;
};

/* Guards the list, and each event's callbacks and changes of status. It is not held while a
 * command or a callback runs. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
/* The commands of all queues that have not ended, oldest first. */
static ARRAY(struct command *) pending;

static void command_destroy(struct command *command)
{
    FOR_EACH (wait, &command->waits)
        clReleaseEvent(*wait);
    clReleaseEvent(command->event);
    arena_deinit(&command->arena);
    free(command);
}

static struct command *command_create(const struct enqueue *enqueue, struct action action)
{
    struct command *command = calloc(1, sizeof *command);
    if (!command)
        return NULL;
    command->event = event_create(enqueue->queue->context, enqueue->queue, enqueue->type);
    command->action = action;
    if (action.size)
        command->action.data = arena_copy(&command->arena, action.data, action.size);
    for (cl_uint i = 0; i < enqueue->wait_count; i++)
        if (ARRAY_APPEND(&command->arena, &command->waits, enqueue->waits[i]))
            object_retain(enqueue->waits[i]);
    if (command->event && !command->arena.failed)
        return command;
    command_destroy(command);
    return NULL;
}

static bool must_follow(const struct command *later, const struct command *earlier)
{
    cl_command_queue queue = later->event->queue;
    cl_command_type type = later->event->type;
    bool waits_for_all =
        (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER) && later->waits.count == 0;
    return queue == earlier->event->queue &&
           (!(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) || waits_for_all ||
            earlier->event->type == CL_COMMAND_BARRIER);
}

static bool is_ready(size_t index)
{
    const struct command *command = pending.items[index];
    FOR_EACH (wait, &command->waits)
        if ((*wait)->status > CL_COMPLETE)
            return false;
    for (size_t i = 0; i < index; i++)
        if (must_follow(command, pending.items[i]))
            return false;
    return command->event->status != CL_RUNNING;
}

static struct command *take_ready(void)
{
    struct command *command = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !command && i < pending.count; i++)
        if (is_ready(i)) {
            command = pending.items[i];
            command->event->status = CL_RUNNING;
        }
    pthread_mutex_unlock(&lock);
    return command;
}

static void call_back(cl_event event, const struct event_callback *callback)
{
    cl_int status = event->status;
    callback->function(event, status < 0 ? status : callback->status, callback->data);
}

/* Returns false if it had ended already. */
static bool end_event(cl_event event, cl_int status)
{
    pthread_mutex_lock(&lock);
    bool was_open = event->status > CL_COMPLETE;
    if (was_open) {
        event->times[EVENT_ENDED] = work_clock();
        event->status = status;
    }
    for (size_t i = 0; i < pending.count; i++)
        if (pending.items[i]->event == event)
            ARRAY_REMOVE(&pending, i);
    pthread_cond_broadcast(&progress);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; was_open && i < event->callbacks.count; i++)
        call_back(event, &event->callbacks.items[i]);
    return was_open;
}

static void run_command(struct command *command)
{
    const struct action *action = &command->action;
    cl_int status = CL_SUCCESS;
    FOR_EACH (wait, &command->waits)
        if ((*wait)->status < 0)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    command->event->times[EVENT_STARTED] = work_clock();
    if (status == CL_SUCCESS && action->run)
        status = action->run(action->data, command->event->context);
    /* Its data is about to go, and a destructor of the program's may free what it used. */
    pthread_mutex_lock(&lock);
    command->action.uses = NULL;
    pthread_mutex_unlock(&lock);
    if (action->clean_up)
        action->clean_up(action->data);
    end_event(command->event, status);
    command_destroy(command);
}

static void run_ready_commands(void)
{
    for (struct command *command; (command = take_ready());)
        run_command(command);
}

static void wait_for(cl_event event)
{
    pthread_mutex_lock(&lock);
    while (event->status > CL_COMPLETE)
        pthread_cond_wait(&progress, &lock);
    pthread_mutex_unlock(&lock);
}

/* Returns the command's event, with a reference for the caller, or NULL. */
static cl_event add_command(const struct enqueue *enqueue, struct action action)
{
    struct command *command = command_create(enqueue, action);
    if (!command)
        return NULL;
    pthread_mutex_lock(&lock);
    cl_event event = ARRAY_APPEND(NULL, &pending, command) ? object_retain(command->event) : NULL;
    pthread_mutex_unlock(&lock);
    if (!event)
        command_destroy(command);
    return event;
}

cl_int command_check_context(cl_command_queue queue, cl_context context)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    return queue->context == context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

static cl_int check_enqueue(const struct enqueue *enqueue)
{
    if (!object_is(enqueue->queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    cl_int status = event_check_list(enqueue->wait_count, enqueue->waits);
    for (cl_uint i = 0; status == CL_SUCCESS && i < enqueue->wait_count; i++)
        status = command_check_context(enqueue->queue, enqueue->waits[i]->context);
    return status;
}

static bool is_in_use(struct allocation allocation)
{
    FOR_EACH (command, &pending) {
        const struct action *action = &(*command)->action;
        if (action->uses && action->uses(action->data, allocation))
            return true;
    }
    return false;
}

void command_wait_for_users(struct allocation allocation)
{
    pthread_mutex_lock(&lock);
    while (is_in_use(allocation))
        pthread_cond_wait(&progress, &lock);
    pthread_mutex_unlock(&lock);
}

cl_int command_submit(struct enqueue enqueue, struct action action)
{
    cl_int status = check_enqueue(&enqueue);
    cl_event event = status == CL_SUCCESS ? add_command(&enqueue, action) : NULL;
    if (!event) {
        if (action.clean_up)
            action.clean_up(action.data);
        return status == CL_SUCCESS ? CL_OUT_OF_HOST_MEMORY : status;
    }
    run_ready_commands();
    if (enqueue.blocking)
        wait_for(event);
    status = event->status;
    /* Only a call that waits tells of an earlier command's failure; the others leave it in the
     * event.
     */
    if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && !enqueue.blocking)
        status = CL_COMPLETE;
    if (status >= CL_COMPLETE && enqueue.event)
        *enqueue.event = event;
    else
        clReleaseEvent(event);
    return status < 0 ? status : CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    if (event_check_list(count, events) != CL_SUCCESS)
        return CL_INVALID_EVENT;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        wait_for(events[i]);
        if (events[i]->status < 0)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return status;
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    if (!object_is(event, OBJECT_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    /* A callback may release it. */
    object_retain(event);
    bool was_open = end_event(event, status);
    clReleaseEvent(event);
    run_ready_commands();
    return was_open ? CL_SUCCESS : CL_INVALID_OPERATION;
}

cl_int clSetEventCallback(cl_event event, cl_int status, void (*function)(cl_event, cl_int, void *),
                          void *data)
{
    if (!object_is(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!function || status < CL_COMPLETE || status > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    struct event_callback callback = {function, data, status};
    pthread_mutex_lock(&lock);
    bool is_due = event->status <= status;
    bool ok = is_due || ARRAY_APPEND(NULL, &event->callbacks, callback);
    pthread_mutex_unlock(&lock);
    if (is_due)
        call_back(event, &callback);
    return ok ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}
