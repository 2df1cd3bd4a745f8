#include "tests/unit/unit.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/child.h"

#define SHELL(script) ((const char *[]){"sh", "-c", script, NULL})

static bool gives(struct child_command command, const char *expected, int exit_code)
{
    struct buffer output = {0};
    struct error error;
    int status;
    bool ok = child_run(&command, &output, &status, &error) &&
              strcmp(buffer_text(&output), expected) == 0 && child_exit_code(status) == exit_code;
    buffer_deinit(&output);
    return ok;
}

static int exit_code_of(int (*body)(void *context), void *context)
{
    struct error error;
    pid_t child = child_fork(body, context, &error);
    assert_true(child > 0);
    return child_exit_code(child_wait(child));
}

TEST(streams_and_status)
{
    const char **both = SHELL("cat; echo out; echo err >&2; exit 3");
    assert_true(gives((struct child_command){.arguments = both}, "out\n", 3));
    assert_true(gives((struct child_command){both, .merges_errors = true}, "out\nerr\n", 3));
    assert_true(gives((struct child_command){both, .input = "in", .input_size = 2}, "inout\n", 3));
    assert_true(gives((struct child_command){.arguments = SHELL("kill -9 $$")}, "", 137));
}

TEST(environment_and_folder)
{
    struct child_command command = {SHELL("echo $A$HOME; cd -P /proc/self/fd/3 && pwd"),
                                    (char *[]){"A=b", NULL}, .folder = "/dev"};
    assert_true(gives(command, "b\n/dev\n", 0));
}

TEST(endless_output_is_cut)
{
    signal(SIGPIPE, SIG_DFL);
    struct child_command command = {SHELL("exec yes"), .output_limit = 5};
    assert_true(gives(command, "y\ny\ny", 128 + SIGPIPE));
}

TEST(a_missing_program_is_named_and_leaks_no_descriptor)
{
    const char *arguments[] = {"/dev/null/missing", NULL};
    struct child_command command = {arguments, .input = ""};
    struct buffer output = {0};
    struct error error;
    int lowest = dup(STDERR_FILENO);
    close(lowest);
    assert_false(child_run(&command, &output, NULL, &error));
    assert_int_equal(errno, ENOTDIR);
    assert_string_equal(error.message, "cannot run /dev/null/missing: Not a directory");
    for (int i = 0; i < 3; i++)
        assert_int_equal(close(lowest + i), -1);
    assert_int_equal(child_start(arguments, &error), -1);
    assert_int_equal(child_poll(-1, NULL), -1);
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

static int run_under_a_timer(void *context)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    return !gives((struct child_command){.arguments = context}, "late\n", 4);
}

static int run_ignoring_children(void *context)
{
    signal(SIGCHLD, SIG_IGN);
    return !gives((struct child_command){.arguments = context}, "late\n", 0);
}

static int run_without_streams(void *context)
{
    closefrom(0);
    return !gives((struct child_command){.arguments = context}, "late\n", 4) ||
           !gives((struct child_command){context, .input = "!", .input_size = 1}, "!late\n", 4);
}

TEST(the_host_may_be_in_any_state)
{
    const char **slow = SHELL("cat; sleep 0.05; echo late; exec >&-; sleep 0.05; exit 4");
    assert_int_equal(exit_code_of(run_under_a_timer, slow), 0);
    assert_int_equal(exit_code_of(run_ignoring_children, slow), 0);
    assert_int_equal(exit_code_of(run_without_streams, slow), 0);
}

static int become(void *context)
{
    char **arguments = context;
    struct error error;
    child_exec(arguments[0], arguments, &error);
    return 127;
}

TEST(a_forked_child_execs_or_returns)
{
    assert_int_equal(exit_code_of(become, SHELL("exit 5")), 5);
    assert_int_equal(exit_code_of(become, (const char *[]){"/dev/null/missing", NULL}), 127);
}

TEST(polling_does_not_wait)
{
    struct error error;
    int status;
    pid_t child = child_start(SHELL("exec sleep 60"), &error);
    assert_true(child > 0);
    assert_int_equal(child_poll(child, &status), 0);
    kill(child, SIGKILL);
    assert_int_equal(child_exit_code(child_wait(child)), 137);
    assert_int_equal(child_poll(child, &status), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_and_status),
        cmocka_unit_test(environment_and_folder),
        cmocka_unit_test(endless_output_is_cut),
        cmocka_unit_test(a_missing_program_is_named_and_leaks_no_descriptor),
        cmocka_unit_test(the_host_may_be_in_any_state),
        cmocka_unit_test(a_forked_child_execs_or_returns),
        cmocka_unit_test(polling_does_not_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
