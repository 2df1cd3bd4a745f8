#include "driver/host/python-api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static struct python_api api;
static bool is_complete;

static bool find(void *function, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static void find_all(void)
{
    is_complete = true;
#define FIND(result, name, parameters) is_complete &= find(&api.name, #name);
    PYTHON_FUNCTIONS(FIND)
#undef FIND
    is_complete &= find(&api.PyExc_RuntimeError, "PyExc_RuntimeError");
    is_complete &= find(&api.PyThreadState_GetUnchecked, "PyThreadState_GetUnchecked") ||
                   find(&api.PyThreadState_GetUnchecked, "_PyThreadState_UncheckedGet");
    is_complete &= find(&api.Py_IsFinalizing, "Py_IsFinalizing") ||
                   find(&api.Py_IsFinalizing, "_Py_IsFinalizing");
    find(&api.PyGC_Disable, "PyGC_Disable");
    find(&api.PyGC_Enable, "PyGC_Enable");
}

const struct python_api *python_api(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_all);
    return is_complete ? &api : NULL;
}

const struct python_api *python_if_running(void)
{
    const struct python_api *python = python_api();
    return python && python->Py_IsInitialized() && !python->Py_IsFinalizing() ? python : NULL;
}
