/* The few functions of CPython's C API that the driver calls. They are looked up in the running
 * program, so one build serves every version of Python, and programs that have none. */
#ifndef DRIVER_HOST_PYTHON_API_H
#define DRIVER_HOST_PYTHON_API_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct python_object PyObject;
typedef struct python_thread PyThreadState;

/* PyMethodDef, and its flag METH_NOARGS. */
struct python_method {
    const char *name;
    PyObject *(*function)(PyObject *self, PyObject *arguments);
    int flags;
    const char *documentation;
};
#define PYTHON_NO_ARGUMENTS 4

/* Each is X(result, name, parameters). */
#define PYTHON_FUNCTIONS(X)                                                                        \
    X(int, Py_IsInitialized, (void))                                                               \
    X(void, Py_DecRef, (PyObject *))                                                               \
    X(int, PyGILState_Ensure, (void))                                                              \
    X(void, PyGILState_Release, (int))                                                             \
    X(PyThreadState *, PyGILState_GetThisThreadState, (void))                                      \
    X(void *, PyInterpreterState_Main, (void))                                                     \
    X(void *, PyThreadState_GetInterpreter, (PyThreadState *))                                     \
    X(PyObject *, PyThreadState_GetFrame, (PyThreadState *))                                       \
    X(PyObject *, PyFrame_GetBack, (PyObject *))                                                   \
    X(PyObject *, PyFrame_GetCode, (PyObject *))                                                   \
    X(int, PyFrame_GetLineNumber, (PyObject *))                                                    \
    X(void, PyErr_Fetch, (PyObject **, PyObject **, PyObject **))                                  \
    X(void, PyErr_Restore, (PyObject *, PyObject *, PyObject *))                                   \
    X(void, PyErr_Clear, (void))                                                                   \
    X(PyObject *, PyObject_GetAttr, (PyObject *, PyObject *))                                      \
    X(PyObject *, PyUnicode_InternFromString, (const char *))                                      \
    X(PyObject *, PyImport_GetModuleDict, (void))                                                  \
    X(PyObject *, PyModule_GetDict, (PyObject *))                                                  \
    X(PyObject *, PyDict_GetItem, (PyObject *, PyObject *))                                        \
    X(PyObject *, PyDict_GetItemString, (PyObject *, const char *))                                \
    X(int, PyDict_Next, (PyObject *, ssize_t *, PyObject **, PyObject **))                         \
    X(PyObject *, PyTuple_Pack, (ssize_t, ...))                                                    \
    X(PyObject *, PyTuple_GetItem, (PyObject *, ssize_t))                                          \
    X(PyObject *, PyList_GetItem, (PyObject *, ssize_t))                                           \
    X(long, PyLong_AsLong, (PyObject *))                                                           \
    X(char *, PyBytes_AsString, (PyObject *))                                                      \
    X(int, Py_AddPendingCall, (int (*)(void *), void *))                                           \
    X(int, PyErr_CheckSignals, (void))                                                             \
    X(void, PyErr_SetObject, (PyObject *, PyObject *))                                             \
    X(int, PyThreadState_SetAsyncExc, (unsigned long, PyObject *))                                 \
    X(PyObject *, PyObject_CallFunctionObjArgs, (PyObject *, ...))                                 \
    X(PyObject *, PyCFunction_NewEx, (struct python_method *, PyObject *, PyObject *))             \
    X(PyThreadState *, PyEval_SaveThread, (void))                                                  \
    X(void, PyEval_RestoreThread, (PyThreadState *))                                               \
    X(int, PyDict_SetItem, (PyObject *, PyObject *, PyObject *))                                   \
    X(int, PyList_Append, (PyObject *, PyObject *))                                                \
    X(PyObject *, PyLong_FromUnsignedLong, (unsigned long))                                        \
    X(const char *, PyUnicode_AsUTF8, (PyObject *))                                                \
    X(PyObject *, PyUnicode_DecodeUTF8, (const char *, ssize_t, const char *))                     \
    X(PyObject *, PyUnicode_AsEncodedString, (PyObject *, const char *, const char *))

struct python_api {
#define DECLARE(result, name, parameters) result(*name) parameters; /* NOLINT */
    PYTHON_FUNCTIONS(DECLARE)
#undef DECLARE
    PyObject **PyExc_RuntimeError;
    /* These two were private before 3.13. */
    PyThreadState *(*PyThreadState_GetUnchecked)(void);
    int (*Py_IsFinalizing)(void);
    /* NULL in 3.9, where looking at frames makes no object that the collector counts. */
    int (*PyGC_Disable)(void);
    int (*PyGC_Enable)(void);
};

/* NULL if the program has no such interpreter. */
const struct python_api *python_api(void);
/* The same, and also NULL before that has started and while it shuts down. */
const struct python_api *python_if_running(void);

#endif
