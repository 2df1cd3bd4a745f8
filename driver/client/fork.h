/* A forked child has only the thread that forked, so a lock that another thread had would stay
 * taken for ever, over data that is half changed. So fork() takes each lock first. */
#ifndef DRIVER_CLIENT_FORK_H
#define DRIVER_CLIENT_FORK_H

#include <pthread.h>

/* A thread that has a lock may take only those of a lower rank. These are priorities of
 * constructors, and fork() takes first what was registered last. */
#define FORK_RANK_LEAF 101
#define FORK_RANK_ORDER 102
#define FORK_RANK_FRONT_END 103

#define FORK_TAKES(mutex, rank)                                                                    \
    static void take_##mutex(void)                                                                 \
    {                                                                                              \
        pthread_mutex_lock(&(mutex));                                                              \
    }                                                                                              \
    static void give_up_##mutex(void)                                                              \
    {                                                                                              \
        pthread_mutex_unlock(&(mutex));                                                            \
    }                                                                                              \
    __attribute__((constructor(rank))) static void register_##mutex(void)                          \
    {                                                                                              \
        pthread_atfork(take_##mutex, give_up_##mutex, give_up_##mutex);                            \
    }

#endif
