/* igcdbg-compile INPUT OPTIONS OUTPUT: the device's compiler as a program, with which `igcdbg
 * crosscheck` builds a module again from its dumps. The environment configures it as it does the
 * driver, but it adds traps only for the race check. It prints the folder of the new dumps, or else
 * the compiler's log. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "driver/compiler/compiler.h"

static bool compile(struct compilation *compilation, const char *input_path,
                    const char *output_path, struct error *error)
{
    struct code input = {0};
    bool ok = file_read(input_path, &input.bytes, error);
    input.form = compiler_form_of(&input.bytes);
    if (input.form == CODE_ZEBIN)
        input.form = CODE_SOURCE;
    ok = ok && (compiler_make_zebin(compilation, &input) ||
                error_set(error, "%s", buffer_text(&compilation->log)));
    buffer_deinit(&input.bytes);
    const struct buffer *zebin = &compilation->output.bytes;
    return ok && file_write(output_path, zebin->data, zebin->size, error);
}

int main(int argc, char **argv)
{
    if (argc != 4 || !connection_gpu()) {
        fputs("igcdbg-compile: this program is only for 'igcdbg crosscheck'\n", stderr);
        return 2;
    }
    SCOPED(compilation)
    compilation = {argv[2], .has_all_options = true,
                   .omits_traps = !getenv(PROTOCOL_RACES_VARIABLE), .is_quiet = true};
    struct error error;
    bool ok = compile(&compilation, argv[1], argv[3], &error);
    fputs(ok ? compilation.dump_folder : error.message, stdout);
    return !ok;
}
