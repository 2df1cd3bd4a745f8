#include "debugger/dap/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/array.h"

static ssize_t write_message(void *editor, const char *bytes, size_t size)
{
    editor_output(editor, "console", wire_bytes(bytes, size));
    return (ssize_t)size;
}

bool output_init(struct output *output, struct editor *editor, struct error *error)
{
    *output = (struct output){editor,
                              {{"stdout", .ends = {-1, -1}}, {"stderr", .ends = {-1, -1}}},
                              .streams = {open("/dev/null", O_RDONLY | O_CLOEXEC)}};
    if (output->streams[0] < 0)
        return error_errno(error, "cannot open /dev/null");
    for (size_t i = 0; i < COUNT_OF(output->pipes); i++) {
        if (pipe2(output->pipes[i].ends, O_CLOEXEC) != 0)
            return error_errno(error, "cannot make a pipe");
        output->streams[i + 1] = output->pipes[i].ends[1];
    }
    FILE *messages = fopencookie(editor, "w", (cookie_io_functions_t){.write = write_message});
    if (!messages)
        return error_no_memory(error);
    setvbuf(messages, NULL, _IOLBF, 0);
    output->real_stderr = stderr;
    stderr = messages;
    return true;
}

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

void output_deinit(struct output *output)
{
    if (output->real_stderr) {
        fclose(stderr);
        stderr = output->real_stderr;
    }
    close_if_open(output->streams[0]);
    for (size_t i = 0; i < COUNT_OF(output->pipes); i++) {
        close_if_open(output->pipes[i].ends[0]);
        close_if_open(output->pipes[i].ends[1]);
    }
}

/* It takes only what is there now, so a program that prints without end cannot hold us here. */
static void forward(struct editor *editor, struct output_pipe *pipe, bool is_final)
{
    int waiting = 0;
    ioctl(pipe->ends[0], FIONREAD, &waiting);
    if (waiting <= 0 && !(is_final && pipe->kept_size))
        return;
    SCOPED(buffer) text = {0};
    buffer_append(&text, pipe->kept, pipe->kept_size);
    uint8_t *room = buffer_extend(&text, (size_t)waiting);
    ssize_t size = room ? TEMP_FAILURE_RETRY(read(pipe->ends[0], room, (size_t)waiting)) : -1;
    if (size < 0)
        return;
    size_t total = pipe->kept_size + (size_t)size;
    pipe->kept_size = is_final ? 0 : wire_unfinished(text.data, total);
    total -= pipe->kept_size;
    memcpy(pipe->kept, text.data + total, pipe->kept_size);
    if (total)
        editor_output(editor, pipe->category, wire_bytes(text.data, total));
}

void output_forward(struct output *output, bool is_final)
{
    for (size_t i = 0; i < COUNT_OF(output->pipes); i++)
        forward(output->editor, &output->pipes[i], is_final);
}
