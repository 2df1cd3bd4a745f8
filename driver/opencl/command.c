#include "driver/opencl/command.h"

#include <stdlib.h>

struct command {
    struct task task;
    /* It has the task's stream. */
    cl_command_queue queue;
    cl_event event;
    struct launch_request launch;
    struct action action;
    cl_int status;
    /* A copy of the action's data. */
    max_align_t data[];
};

static void run_command(struct task *task)
{
    struct command *command = (struct command *)task;
    if (command->action.run)
        command->status = command->action.run(command->data, command->event->context);
}

static int end_command(struct task *task, enum task_result result, const struct error *error)
{
    struct command *command = (struct command *)task;
    cl_event event = command->event;
    if (result == TASK_FAILED) {
        context_notify(event->context, error);
        /* After CL_OUT_OF_RESOURCES, PyOpenCL would run the half-done launch again. */
        command->status = CL_INVALID_OPERATION;
    }
    if (command->status < 0)
        event->queue->untold_failure = command->status;
    if (command->action.clean_up)
        command->action.clean_up(command->data);
    /* The program may look at the count of references as soon as the event is complete. */
    clReleaseEvent(event);
    return result == TASK_SKIPPED ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : command->status;
}

static void destroy_command(struct task *task)
{
    struct command *command = (struct command *)task;
    task_deinit(task);
    launch_request_deinit(&command->launch);
    clReleaseCommandQueue(command->queue);
    free(command);
}

static bool command_uses(const struct task *task, struct allocation allocation)
{
    const struct command *command = (const struct command *)task;
    return command->action.uses && command->action.uses(command->data, allocation);
}

/* Returns false if memory ran out. */
static bool describe_task(struct command *command, const struct enqueue *enqueue)
{
    static const struct task_type type = {run_command, end_command, destroy_command, command_uses};
    bool is_in_order = !(enqueue->queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    bool is_barrier = enqueue->type == CL_COMMAND_BARRIER;
    bool waits_for_all = (is_barrier || enqueue->type == CL_COMMAND_MARKER) && !enqueue->wait_count;
    command->task = (struct task){
        &type,
        command->launch.bytes.size ? TASK_LAUNCH
        : command->action.run      ? TASK_TRANSFER
                                   : TASK_MARKER,
        &command->launch,
        &enqueue->queue->stream,
        .follows_all = is_in_order || waits_for_all,
        .is_barrier = is_barrier,
        .fence = fence_retain(command->event->fence),
    };
    for (cl_uint i = 0; i < enqueue->wait_count; i++)
        if (!task_add_wait(&command->task, enqueue->waits[i]->fence))
            return false;
    return !command->launch.bytes.failed;
}

/* Returns the command's event, with a reference for the caller, or NULL. What it has left of
 * the request is the caller's to free. */
static cl_event add_command(const struct enqueue *enqueue, struct launch_request *launch,
                            struct action action)
{
    struct command *command = calloc(1, sizeof *command + action.size);
    if (!command)
        return NULL;
    cl_event event = event_create(enqueue->queue->context, enqueue->queue, enqueue->type);
    command->queue = object_retain(enqueue->queue);
    command->event = event ? object_retain(event) : NULL;
    command->launch = *launch;
    *launch = (struct launch_request){0};
    command->action = action;
    if (action.size)
        memcpy(command->data, action.data, action.size);
    if (event && describe_task(command, enqueue) && task_submit(&command->task))
        return event;
    clReleaseEvent(command->event);
    clReleaseEvent(event);
    destroy_command(&command->task);
    return NULL;
}

cl_int command_check_context(cl_command_queue queue, cl_context context)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    return queue->context == context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

cl_int command_check(const struct enqueue *enqueue)
{
    if (!object_is(enqueue->queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    cl_int status = event_check_list(enqueue->wait_count, enqueue->waits);
    for (cl_uint i = 0; status == CL_SUCCESS && i < enqueue->wait_count; i++)
        status = command_check_context(enqueue->queue, enqueue->waits[i]->context);
    return status;
}

/* Only a call that waits tells of an earlier command's failure. */
static cl_int result_of(cl_event event, bool blocks)
{
    if (blocks)
        fence_wait(event->fence, WAIT_FOR_EVER);
    cl_int status = event_status(event);
    if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return blocks ? status : CL_SUCCESS;
    if (status >= CL_COMPLETE && !blocks)
        return CL_SUCCESS;
    cl_int earlier = atomic_exchange(&event->queue->untold_failure, CL_SUCCESS);
    return status < 0 ? status : earlier;
}

cl_int command_submit_launch(struct enqueue enqueue, struct launch_request launch,
                             struct action action)
{
    cl_int status = command_check(&enqueue);
    cl_event event = status == CL_SUCCESS ? add_command(&enqueue, &launch, action) : NULL;
    if (!event) {
        launch_request_deinit(&launch);
        if (action.clean_up)
            action.clean_up(action.data);
        return status == CL_SUCCESS ? CL_OUT_OF_HOST_MEMORY : status;
    }
    tasks_run();
    status = result_of(event, enqueue.blocking);
    if (status == CL_SUCCESS && enqueue.event)
        *enqueue.event = event;
    else
        clReleaseEvent(event);
    return status;
}

cl_int command_submit(struct enqueue enqueue, struct action action)
{
    return command_submit_launch(enqueue, (struct launch_request){0}, action);
}
