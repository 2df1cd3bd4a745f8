#include "driver/host/handover.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"
#include "driver/host/gil.h"
#include "driver/host/interpreter.h"

#define PYTHON_SIDE "_igcdbg.handover"
/* In bytes. An exception's text that is longer takes no more launches. */
#define ERROR_LIMIT 8192
#define LEFT_OUT "\nthe reports of later launches are not shown"

/* What waits for the main thread. */
struct news {
    /* Python has been asked to call take_news. */
    bool is_announced;
    /* The exception's text; empty for none. */
    struct buffer error;
    bool is_unseen;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct news waiting;
static _Atomic pthread_t main_thread;
static void (*_Atomic finisher)(void);
static atomic_bool has_finisher;

static bool is_main_thread(void)
{
    return gettid() == getpid();
}

/* A borrowed reference; NULL if the package is not loaded, as under `python -I`. */
static PyObject *find(const struct python_api *python, const char *name)
{
    PyObject *module = python->PyDict_GetItemString(python->PyImport_GetModuleDict(), PYTHON_SIDE);
    return module ? python->PyDict_GetItemString(python->PyModule_GetDict(module), name) : NULL;
}

static PyObject *decode(const struct python_api *python, const char *text, size_t size)
{
    return python->PyUnicode_DecodeUTF8(text, (ssize_t)size, "backslashreplace");
}

/* One native call may make many launches, and gets one exception for them all. */
static void add_error(struct buffer *error, const char *text)
{
    if (error->size < ERROR_LIMIT)
        buffer_printf(error, "%s%s", error->size ? "\n" : "", text);
    else if (!text_ends_with(buffer_text(error), LEFT_OUT))
        buffer_puts(error, LEFT_OUT);
}

/* ---- In the main thread, between two bytecodes ---- */

static bool notify(const struct python_api *python, PyObject *message)
{
    PyObject *function = find(python, "notify");
    PyObject *result =
        function ? python->PyObject_CallFunctionObjArgs(function, message, NULL) : NULL;
    python->Py_DecRef(result);
    return result || !function;
}

/* Returns -1 with an exception. */
static int take_news(void *unused)
{
    (void)unused;
    const struct python_api *python = python_api();
    pthread_mutex_lock(&lock);
    struct news news = waiting;
    waiting = (struct news){0};
    pthread_mutex_unlock(&lock);
    const char *error = buffer_text(&news.error);
    PyObject *message = *error ? decode(python, error, news.error.size) : NULL;
    /* A cell shows where the work items stood before it shows KeyboardInterrupt. */
    bool ok = (message || !*error) && notify(python, message);
    signals_release();
    ok = ok && python->PyErr_CheckSignals() == 0;
    PyObject *class = ok ? find(python, "KernelError") : NULL;
    if (message && ok)
        python->PyErr_SetObject(class ? class : *python->PyExc_RuntimeError, message);
    else if (news.is_unseen)
        message_print("%s", error);
    ok = ok && !message;
    python->Py_DecRef(message);
    buffer_deinit(&news.error);
    return ok ? 0 : -1;
}

/* ---- In the driver ---- */

/* A program that only embeds Python may never come to another bytecode. */
bool handover_can_raise(void)
{
    return python_if_running() && interpreter_is_the_caller();
}

bool handover_is_in_python(void)
{
    static _Thread_local bool is_known;
    const struct python_api *python = python_if_running();
    if (!python || !python->PyGILState_GetThisThreadState())
        return false;
    if (!is_known && is_main_thread())
        main_thread = pthread_self();
    return is_known = true;
}

bool handover_is_main(pthread_t thread)
{
    return pthread_equal(thread, main_thread);
}

/* `error` may be NULL. */
static bool announce(const char *error, bool is_unseen)
{
    const struct python_api *python = python_api();
    if (!handover_can_raise())
        return false;
    pthread_mutex_lock(&lock);
    if (!waiting.is_announced)
        waiting.is_announced = python->Py_AddPendingCall(take_news, NULL) == 0;
    if (waiting.is_announced && error) {
        add_error(&waiting.error, error);
        waiting.is_unseen |= is_unseen;
    }
    bool ok = waiting.is_announced && !(error && waiting.error.failed);
    pthread_mutex_unlock(&lock);
    if (ok && error && !is_main_thread())
        gil_nudge();
    return ok;
}

struct signal_watch handover_begin_wait(void)
{
    return signals_watch(is_main_thread() && python_if_running());
}

void handover_end_wait(const struct signal_watch *watch)
{
    signals_unwatch(watch);
    if (watch->holds && signals_are_held() && !announce(NULL, false))
        signals_release();
}

/* Text for a container of the Python side. */
struct parcel {
    const char *text;
    size_t size;
    pthread_t thread;
    bool is_taken;
};

static void put_output(PyThreadState *caller, void *context)
{
    (void)caller;
    const struct python_api *python = python_api();
    struct parcel *parcel = context;
    PyObject *list = find(python, "output");
    PyObject *text = list ? decode(python, parcel->text, parcel->size) : NULL;
    /* It is None outside a notebook. */
    parcel->is_taken = text && python->PyList_Append(list, text) == 0;
    python->Py_DecRef(text);
    python->PyErr_Clear();
}

bool handover_output(const struct buffer *output)
{
    struct parcel parcel = {buffer_text(output), .size = output->size};
    gil_run(put_output, &parcel);
    if (parcel.is_taken)
        announce(NULL, false);
    return parcel.is_taken;
}

void handover_mail(void)
{
    announce(NULL, false);
}

/* Another thread can be given only a class, which then looks its text up. */
static void put_error(PyThreadState *caller, void *context)
{
    (void)caller;
    const struct python_api *python = python_api();
    struct parcel *parcel = context;
    PyObject *class = find(python, "KernelError"), *texts = find(python, "texts");
    PyObject *thread = python->PyLong_FromUnsignedLong(parcel->thread);
    PyObject *earlier = texts && thread ? python->PyDict_GetItem(texts, thread) : NULL;
    const char *earlier_text = earlier ? python->PyUnicode_AsUTF8(earlier) : NULL;
    SCOPED(buffer) error = {0};
    buffer_puts(&error, earlier_text ? earlier_text : "");
    add_error(&error, parcel->text);
    PyObject *text = error.failed ? NULL : decode(python, buffer_text(&error), error.size);
    parcel->is_taken = class && texts && thread && text &&
                       python->PyDict_SetItem(texts, thread, text) == 0 &&
                       python->PyThreadState_SetAsyncExc(parcel->thread, class) > 0;
    python->Py_DecRef(text);
    python->Py_DecRef(thread);
    python->PyErr_Clear();
}

bool handover_raise(const char *text, bool is_unseen)
{
    const struct python_api *python = python_if_running();
    if (!python || is_main_thread() || !python->PyGILState_GetThisThreadState())
        return announce(text, is_unseen);
    struct parcel parcel = {text, strlen(text), pthread_self(), false};
    gil_run(put_error, &parcel);
    return parcel.is_taken;
}

static PyObject *call_finisher(PyObject *self, PyObject *arguments)
{
    (void)self, (void)arguments;
    const struct python_api *python = python_api();
    PyThreadState *state = python->PyEval_SaveThread();
    finisher();
    python->PyEval_RestoreThread(state);
    return python->PyTuple_Pack(0);
}

static void put_finisher(PyThreadState *caller, void *context)
{
    (void)caller, (void)context;
    static struct python_method method = {"finish", call_finisher, PYTHON_NO_ARGUMENTS, NULL};
    const struct python_api *python = python_api();
    if (atomic_exchange(&has_finisher, true))
        return;
    PyObject *list = find(python, "finishers");
    /* The collector may run finalizers, and a function is an object that it counts. */
    bool was_collecting = python->PyGC_Disable && python->PyGC_Disable();
    PyObject *function = list ? python->PyCFunction_NewEx(&method, NULL, NULL) : NULL;
    if (function)
        python->PyList_Append(list, function);
    if (was_collecting)
        python->PyGC_Enable();
    python->Py_DecRef(function);
    python->PyErr_Clear();
}

void handover_offer_finisher(void (*finish)(void))
{
    if (has_finisher || !handover_is_in_python())
        return;
    finisher = finish;
    gil_run(put_finisher, NULL);
    announce(NULL, false);
}
