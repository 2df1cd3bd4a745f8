/* For launch_sites.py: launches made as a C++ runtime makes them. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef int enqueue_task(void *queue, void *kernel, unsigned count, void *waits, void *event);

struct task {
    enqueue_task *enqueue;
    void *queue, *kernel;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_locked, is_wanted;

static void *run(void *data)
{
    const struct task *task = data;
    task->enqueue(task->queue, task->kernel, 0, NULL, NULL);
    return NULL;
}

void from_own_thread(enqueue_task *enqueue, void *queue, void *kernel)
{
    struct task task = {enqueue, queue, kernel};
    pthread_t thread;
    pthread_create(&thread, NULL, run, &task);
    pthread_join(thread, NULL);
}

void under_lock(enqueue_task *enqueue, void *queue, void *kernel)
{
    pthread_mutex_lock(&lock);
    is_locked = 1;
    while (!is_wanted)
        sched_yield();
    run(&(struct task){enqueue, queue, kernel});
    pthread_mutex_unlock(&lock);
}

void await_lock(void)
{
    while (!is_locked)
        sched_yield();
}

void take_lock(void)
{
    is_wanted = 1;
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
}
