#include "driver/host/gil.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/thread.h"

#define PATIENCE_SECONDS 1

/* A request to a thread that is started to wait for the GIL in the caller's place. The thread that
 * holds the GIL may itself be waiting for a lock that the caller holds. */
struct errand {
    void (*work)(PyThreadState *caller, void *context);
    void *context;
    PyThreadState *caller;
    /* Set by the thread when it begins the work, or by the caller when it gives up. */
    atomic_flag is_claimed;
    sem_t done;
    atomic_int references;
};

static void release_errand(struct errand *errand)
{
    if (--errand->references > 0)
        return;
    sem_destroy(&errand->done);
    free(errand);
}

static void *run_errand(void *data)
{
    const struct python_api *python = python_if_running();
    struct errand *errand = data;
    if (python) {
        int state = python->PyGILState_Ensure();
        if (!atomic_flag_test_and_set(&errand->is_claimed))
            errand->work(errand->caller, errand->context);
        python->PyGILState_Release(state);
    }
    sem_post(&errand->done);
    release_errand(errand);
    return NULL;
}

static void await_errand(struct errand *errand)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (TEMP_FAILURE_RETRY(sem_clockwait(&errand->done, CLOCK_MONOTONIC, &deadline)) != 0 &&
        atomic_flag_test_and_set(&errand->is_claimed))
        TEMP_FAILURE_RETRY(sem_wait(&errand->done));
}

void gil_run(void (*work)(PyThreadState *caller, void *context), void *context)
{
    const struct python_api *python = python_if_running();
    PyThreadState *caller = python ? python->PyGILState_GetThisThreadState() : NULL;
    if (!caller)
        return;
    /* PyGILState_Check always says yes once there has been a second interpreter. */
    if (python->PyThreadState_GetUnchecked() == caller) {
        work(caller, context);
        return;
    }
    /* Another interpreter may have a GIL of its own. */
    bool is_main =
        python->PyThreadState_GetInterpreter(caller) == python->PyInterpreterState_Main();
    struct errand *errand = is_main ? malloc(sizeof *errand) : NULL;
    if (!errand)
        return;
    *errand = (struct errand){work, context, caller, ATOMIC_FLAG_INIT, .references = 2};
    sem_init(&errand->done, 0, 0);
    pthread_t thread;
    if (thread_start(&thread, run_errand, errand)) {
        pthread_detach(thread);
        await_errand(errand);
    } else {
        errand->references--;
    }
    release_errand(errand);
}

static void *take_and_release(void *unused)
{
    const struct python_api *python = python_if_running();
    if (python)
        python->PyGILState_Release(python->PyGILState_Ensure());
    return unused;
}

void gil_nudge(void)
{
    pthread_t thread;
    if (thread_start(&thread, take_and_release, NULL))
        pthread_detach(thread);
}
