#include "driver/host/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/array.h"

/* A program that sets a handler while a tap is in place gets that tap as the old one, to call or to
 * put back later. So a tap stands for one handler for good, and a signal has room for this many. */
#define TAP_COUNT 8

/* Others, such as SIGCHLD, SIGWINCH and a profiler's, only bring news. */
static const int tapped[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned watchers;
/* A bit for each signal, by its number. */
static unsigned has_tap;
static atomic_uint held;
/* The program's own, by the signal's number and the tap that stands in front of it. */
static struct sigaction actions[NSIG][TAP_COUNT];
static atomic_uint arrivals, cancellations;
/* The process that holds signals back, or 0. A child that it forks meanwhile must not. */
static _Atomic pid_t holder;

/* A timer that repeats is a heartbeat, and no deadline. */
static bool is_heartbeat(int number)
{
    struct itimerval timer;
    return number == SIGALRM && getitimer(ITIMER_REAL, &timer) == 0 &&
           timerisset(&timer.it_interval);
}

static void tap(const struct sigaction *action, int number, siginfo_t *info, void *context)
{
    bool counts = !is_heartbeat(number);
    arrivals += counts;
    cancellations += number == SIGINT;
    if (counts && holder == getpid() && !(action->sa_flags & SA_RESETHAND))
        held |= 1U << number;
    else if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(number, info, context);
    else
        action->sa_handler(number);
}

#define TAP(index)                                                                                 \
    static void tap_##index(int number, siginfo_t *info, void *context)                            \
    {                                                                                              \
        tap(&actions[number][index], number, info, context);                                       \
    }
TAP(0)
TAP(1)
TAP(2)
TAP(3)
TAP(4)
TAP(5)
TAP(6)
TAP(7)

static void (*const taps[TAP_COUNT])(int, siginfo_t *, void *) = {tap_0, tap_1, tap_2, tap_3,
                                                                  tap_4, tap_5, tap_6, tap_7};

/* The tap that is this handler, or stands for it, or else a free one. TAP_COUNT if none is left. */
static size_t find_tap(int number, const struct sigaction *action)
{
    size_t i = 0;
    while (i < TAP_COUNT && action->sa_sigaction != taps[i] && actions[number][i].sa_sigaction &&
           actions[number][i].sa_sigaction != action->sa_sigaction)
        i++;
    return i;
}

static void insert_tap(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN)
        return;
    size_t i = find_tap(number, &action);
    if (i == TAP_COUNT)
        return;
    if (action.sa_sigaction != taps[i])
        actions[number][i] = action;
    action.sa_sigaction = taps[i];
    action.sa_flags |= SA_SIGINFO;
    if (sigaction(number, &action, NULL) == 0)
        has_tap |= 1U << number;
}

/* A handler that another thread has set meanwhile stays. */
static void remove_tap(int number)
{
    struct sigaction action;
    size_t i = sigaction(number, NULL, &action) == 0 ? find_tap(number, &action) : TAP_COUNT;
    if (i < TAP_COUNT && action.sa_sigaction == taps[i])
        sigaction(number, &actions[number][i], NULL);
    has_tap &= ~(1U << number);
}

struct signal_watch signals_mark(void)
{
    return (struct signal_watch){arrivals, cancellations, false};
}

struct signal_watch signals_watch(bool hold)
{
    struct signal_watch watch = signals_mark();
    watch.holds = hold;
    if (hold)
        holder = getpid();
    pthread_mutex_lock(&lock);
    watchers++;
    for (size_t i = 0; i < COUNT_OF(tapped); i++)
        insert_tap(tapped[i]);
    pthread_mutex_unlock(&lock);
    return watch;
}

void signals_unwatch(const struct signal_watch *watch)
{
    if (watch->holds)
        holder = 0;
    pthread_mutex_lock(&lock);
    watchers--;
    for (size_t i = 0; watchers == 0 && i < COUNT_OF(tapped); i++)
        if (has_tap >> tapped[i] & 1)
            remove_tap(tapped[i]);
    pthread_mutex_unlock(&lock);
}

bool signals_have_arrived(const struct signal_watch *watch)
{
    return arrivals != watch->arrivals_before || held;
}

bool signals_have_cancelled(const struct signal_watch *watch)
{
    return cancellations != watch->cancellations_before;
}

bool signals_are_held(void)
{
    return held;
}

void signals_release(void)
{
    unsigned numbers = atomic_exchange(&held, 0);
    for (size_t i = 0; i < COUNT_OF(tapped); i++) {
        if (!(numbers >> tapped[i] & 1))
            continue;
        /* This thread may block one that another took. */
        sigset_t only, before;
        sigemptyset(&only);
        sigaddset(&only, tapped[i]);
        pthread_sigmask(SIG_UNBLOCK, &only, &before);
        raise(tapped[i]);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
}
