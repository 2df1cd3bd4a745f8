/* OpenCL commands that run beside the program. Usage: overlap CASE...
 * Most cases hold a kernel up until the host sets a flag, so none depends on how fast it is. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_ext.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define MUST(call) EXPECT((call) == CL_SUCCESS)

static const char *source =
    "kernel void hold(volatile global int *flag) { flag[1] = 1; while (!flag[0]); flag[2] = 1; }\n"
    "kernel void digit(global int *a, int d) { *a = *a * 10 + d; }\n"
    "kernel void add(global int *a, int d) { *a += d; }\n"
    "kernel void slow(volatile global int *a, int n) { while (n--) a[0]++; a[100] = 1; }\n"
    "kernel void stray(global int *a, int n) { a[n] = 1; }\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
/* The host's sign to `hold`, and its signs that it has begun and ended. */
static volatile int *flag;

static void expect(int holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s\n", line, text);
    _exit(3);
}

static cl_command_queue new_queue(cl_queue_properties properties)
{
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties, 0};
    return clCreateCommandQueueWithProperties(context, device, list, NULL);
}

static cl_program build(void)
{
    cl_program built = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(built, 0, NULL, NULL, NULL, NULL));
    return built;
}

static cl_mem new_number(void)
{
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(int), &(int){0}, NULL);
}

static int *new_shared(void)
{
    return clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4 * sizeof(int), 0);
}

static int read_number(cl_command_queue on, cl_mem buffer)
{
    int number;
    MUST(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, sizeof number, &number, 0, NULL, NULL));
    return number;
}

/* It releases the kernel. `after` may be NULL. */
static cl_event start(cl_command_queue on, cl_kernel kernel, cl_event after)
{
    cl_event event;
    MUST(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){1}, NULL, after != NULL,
                                after ? &after : NULL, &event));
    MUST(clReleaseKernel(kernel));
    return event;
}

static cl_kernel kernel_of(const char *name, cl_mem buffer, int number)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    clSetKernelArg(kernel, 1, sizeof number, &number);
    return kernel;
}

static cl_kernel kernel_on_pointer(const char *name, volatile int *pointer, int number)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    MUST(clSetKernelArgSVMPointer(kernel, 0, (void *)pointer));
    clSetKernelArg(kernel, 1, sizeof number, &number);
    return kernel;
}

static cl_event hold(cl_command_queue on)
{
    flag = new_shared();
    cl_event event = start(on, kernel_on_pointer("hold", flag, 0), NULL);
    while (!flag[1])
        usleep(100);
    return event;
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    MUST(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    cl_ulong time = 0;
    clGetEventProfilingInfo(event, name, sizeof time, &time, NULL);
    return time;
}

static cl_ulong now(void)
{
    cl_ulong time;
    MUST(clGetHostTimer(device, &time));
    return time;
}

static void events(void)
{
    cl_mem number = new_number();
    cl_event held = hold(queue), next = start(queue, kernel_of("add", number, 1), NULL);
    EXPECT(status_of(held) == CL_RUNNING && status_of(next) == CL_QUEUED);
    EXPECT(time_of(held, CL_PROFILING_COMMAND_END) == 0);
    cl_ulong released = now();
    flag[0] = 1;
    while (status_of(next) != CL_COMPLETE)
        usleep(100);
    EXPECT(flag[2] && status_of(held) == CL_COMPLETE);
    EXPECT(time_of(held, CL_PROFILING_COMMAND_START) < time_of(next, CL_PROFILING_COMMAND_QUEUED));
    EXPECT(time_of(next, CL_PROFILING_COMMAND_QUEUED) < released);
    EXPECT(released < time_of(held, CL_PROFILING_COMMAND_END));
    EXPECT(time_of(held, CL_PROFILING_COMMAND_END) <= time_of(next, CL_PROFILING_COMMAND_SUBMIT));
    EXPECT(time_of(next, CL_PROFILING_COMMAND_END) < now());
}

/* The host builds, allocates and releases, and changes arguments, while a kernel runs. */
static void host_work(void)
{
    hold(queue);
    cl_command_queue own = new_queue(0);
    cl_program other = build();
    cl_kernel digit = clCreateKernel(other, "digit", NULL);
    cl_mem number = new_number(), lost = new_number();
    cl_event last;
    for (int i = 1; i <= 4; i++) {
        MUST(clSetKernelArg(digit, 0, sizeof(cl_mem), i == 2 ? &lost : &number));
        MUST(clSetKernelArg(digit, 1, sizeof i, &i));
        MUST(clEnqueueNDRangeKernel(own, digit, 1, NULL, &(size_t){1}, NULL, 0, NULL, &last));
    }
    for (int i = 0; i < 300; i++)
        MUST(clReleaseMemObject(new_number()));
    MUST(clReleaseMemObject(lost) | clReleaseKernel(digit) | clReleaseProgram(other));
    MUST(clReleaseCommandQueue(own));
    EXPECT(!flag[2]);
    flag[0] = 1;
    MUST(clWaitForEvents(1, &last));
    EXPECT(read_number(queue, number) == 134);
}

static void other_queues(void)
{
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem number = new_number();
    cl_event marker, filled;
    hold(loose);
    MUST(clFinish(queue));
    MUST(clEnqueueFillBuffer(loose, number, &(int){4}, 4, 0, 4, 0, NULL, &filled));
    MUST(clWaitForEvents(1, &filled));
    MUST(clEnqueueBarrierWithWaitList(loose, 0, NULL, &marker));
    MUST(clEnqueueFillBuffer(loose, number, &(int){5}, 4, 0, 4, 0, NULL, NULL));
    EXPECT(read_number(queue, number) == 4 && status_of(marker) == CL_QUEUED);
    MUST(clEnqueueSVMMemcpy(queue, CL_TRUE, (void *)flag, &(int){1}, sizeof(int), 0, NULL, NULL));
    MUST(clFinish(loose));
    EXPECT(flag[2] && read_number(queue, number) == 5);
}

static void *release_soon(void *unused)
{
    usleep(50000);
    flag[0] = 1;
    return unused;
}

static void frees(void)
{
    clMemBlockingFreeINTEL_fn blocking_free =
        clGetExtensionFunctionAddressForPlatform(platform, "clMemBlockingFreeINTEL");
    int *early = new_shared(), *late = new_shared(), *unused = new_shared(), copy = 0;
    hold(queue);
    start(queue, kernel_on_pointer("add", early, 8), NULL);
    MUST(clEnqueueSVMMemcpy(queue, CL_FALSE, &copy, early, sizeof copy, 0, NULL, NULL));
    clSVMFree(context, early);
    EXPECT(blocking_free(context, early) == CL_INVALID_VALUE);
    cl_event user = start(queue, kernel_on_pointer("add", late, 1), NULL);
    MUST(blocking_free(context, unused));
    pthread_t thread;
    pthread_create(&thread, NULL, release_soon, NULL);
    MUST(blocking_free(context, late));
    cl_int status;
    MUST(clGetEventInfo(user, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    EXPECT(status == CL_COMPLETE);
    EXPECT(flag[2] && copy == 8);
    MUST(clWaitForEvents(1, &user));
    pthread_join(thread, NULL);
}

static atomic_int stages, links;

static void note_stage(cl_event event, cl_int status, void *data)
{
    (void)event, (void)data;
    stages = stages * 10 + status + 1;
}

/* It releases its event, and enqueues the next. */
static void add_link(cl_event event, cl_int status, void *buffer)
{
    MUST(status | clReleaseEvent(event));
    if (++links < 500)
        MUST(clSetEventCallback(start(queue, kernel_of("add", buffer, 1), NULL), CL_COMPLETE,
                                add_link, buffer));
}

static void callbacks(void)
{
    cl_mem number = new_number();
    hold(queue);
    cl_event next = start(queue, kernel_of("add", number, 1), NULL);
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        MUST(clSetEventCallback(next, status, note_stage, NULL));
    MUST(clSetEventCallback(next, CL_COMPLETE, add_link, number));
    EXPECT(stages == 0 && links == 0);
    flag[0] = 1;
    while (links < 500)
        usleep(1000);
    EXPECT(stages == 321 && read_number(queue, number) == 500);
}

static void *count_up(void *gate)
{
    cl_command_queue own = new_queue(0);
    cl_mem number = new_number();
    for (int i = 1; i <= 200; i++) {
        MUST(clReleaseEvent(start(own, kernel_of("add", number, 1), i == 1 ? gate : NULL)));
        if (i % 50 == 0)
            EXPECT(read_number(own, number) == i);
    }
    MUST(clReleaseMemObject(number) | clReleaseCommandQueue(own));
    return NULL;
}

static void threads(void)
{
    pthread_t others[4];
    cl_event held = hold(queue);
    for (int i = 0; i < 4; i++)
        pthread_create(&others[i], NULL, count_up, i % 2 ? held : NULL);
    release_soon(NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(others[i], NULL);
}

/* The child neither hangs nor runs its parent's commands. */
static void forks(void)
{
    cl_mem number = new_number();
    hold(queue);
    start(queue, kernel_of("add", number, 1), NULL);
    MUST(clEnqueueSVMMemcpy(queue, CL_FALSE, (void *)&flag[3], &(int){7}, 4, 0, NULL, NULL));
    pid_t child = fork();
    if (child == 0)
        exit(clFinish(queue) == CL_INVALID_OPERATION ? 0 : 1);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0 && flag[3] == 0);
    flag[0] = 1;
    EXPECT(read_number(queue, number) == 1 && flag[3] == 7);
}

/* A launch keeps the code that it was enqueued with. */
static void rebuilds(void)
{
    const char *text = "kernel void digit(global int *a) { *a = *a * 10 + DIGIT; }";
    cl_program other = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    cl_mem number = new_number();
    hold(queue);
    for (int i = 0; i < 2; i++) {
        MUST(clBuildProgram(other, 0, NULL, i ? "-DDIGIT=2" : "-DDIGIT=1", NULL, NULL));
        cl_kernel digit = clCreateKernel(other, "digit", NULL);
        MUST(clSetKernelArg(digit, 0, sizeof(cl_mem), &number));
        start(queue, digit, NULL);
    }
    MUST(clReleaseProgram(other));
    flag[0] = 1;
    EXPECT(read_number(queue, number) == 12);
}

/* A call that is refused changes nothing. */
static void mistakes(void)
{
    cl_mem number = new_number();
    cl_event none = NULL;
    int *mapped =
        clEnqueueMapBuffer(queue, number, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, NULL, NULL, NULL);
    EXPECT(clEnqueueUnmapMemObject(queue, number, mapped, 1, NULL, NULL) ==
           CL_INVALID_EVENT_WAIT_LIST);
    MUST(clEnqueueUnmapMemObject(queue, number, mapped, 0, NULL, NULL));
    EXPECT(clEnqueueMigrateMemObjects(queue, 2, (cl_mem[]){number, NULL}, 0, 0, NULL, NULL) ==
           CL_INVALID_MEM_OBJECT);
    EXPECT(clEnqueueMigrateMemObjects(queue, 1, &number, 4, 0, NULL, NULL) == CL_INVALID_VALUE);
    EXPECT(clEnqueueWaitForEvents(queue, 1, &none) == CL_INVALID_EVENT);
}

static volatile sig_atomic_t handled;
static struct sigaction earlier;

static void handle_first(int number, siginfo_t *info, void *state)
{
    (void)number, (void)info, (void)state;
    handled = handled * 10 + 1;
}

static void handle_and_pass_on(int number, siginfo_t *info, void *state)
{
    EXPECT(handled == 0);
    handled = 2;
    earlier.sa_sigaction(number, info, state);
}

/* A handler that is set during a launch can call the one before it, and put that back. */
static void handlers(void)
{
    struct sigaction action = {.sa_sigaction = handle_first, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    cl_event held = hold(queue);
    action.sa_sigaction = handle_and_pass_on;
    sigaction(SIGUSR1, &action, &earlier);
    pthread_t thread;
    pthread_create(&thread, NULL, release_soon, NULL);
    MUST(clWaitForEvents(1, &held));
    pthread_join(thread, NULL);
    raise(SIGUSR1);
    sigaction(SIGUSR1, &earlier, NULL);
    raise(SIGUSR1);
    EXPECT(handled == 211);
}

/* For --timeout. */
static void stopped(void)
{
    cl_mem number = new_number();
    cl_event held = hold(queue), next = start(queue, kernel_of("add", number, 1), NULL);
    EXPECT(clFinish(queue) == CL_INVALID_OPERATION);
    EXPECT(status_of(held) < 0 && status_of(next) < 0 && read_number(queue, number) == 0);
}

/* Leaves two launches with a fault each, for one of the endings below. */
static void faults(void)
{
    cl_mem number = new_number();
    hold(queue);
    start(queue, kernel_of("slow", number, 1000000), NULL);
    start(queue, kernel_of("stray", number, 9), NULL);
    flag[0] = 1;
}

static void fault_behind_a_copy(void)
{
    cl_mem number = new_number();
    MUST(clEnqueueFillBuffer(queue, number, &(int){4}, 4, 0, 4, 0, NULL, NULL));
    start(queue, kernel_of("stray", number, 20), NULL);
}

static void leave(int number)
{
    (void)number;
    exit(0); /* NOLINT(bugprone-signal-handler): programs do it all the same. */
}

/* The signal finds the driver's lock held about one time in three. */
static void exit_in_a_poll(void)
{
    cl_event gate = clCreateUserEvent(context, NULL), marker;
    MUST(clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker));
    signal(SIGVTALRM, leave);
    alarm(20);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
    while (status_of(marker) != CL_COMPLETE)
        continue;
    _exit(3);
}

static void quit(void)
{
    _exit(0);
}

static void end_thread(void)
{
    pthread_exit(NULL);
}

static void die(void)
{
    raise(SIGKILL);
}

int main(int count, char **words)
{
    /* clang-format off */
#define CASE(name) {#name, name}
    /* clang-format on */
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(events),     CASE(host_work),     CASE(other_queues),
                 CASE(frees),      CASE(callbacks),     CASE(threads),
                 CASE(forks),      CASE(stopped),       CASE(faults),
                 CASE(quit),       CASE(die),           CASE(fault_behind_a_copy),
                 CASE(rebuilds),   CASE(mistakes),      CASE(handlers),
                 CASE(end_thread), CASE(exit_in_a_poll)};
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    program = build();
    for (int word = 1; word < count; word++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            if (strcmp(words[word], cases[i].name) == 0) {
                cases[i].run();
                printf("%s\n", words[word]);
            }
    return 0;
}
