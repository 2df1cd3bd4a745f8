#include "driver/compiler/known-bugs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "driver/compiler/sub-groups.h"

/* Nothing in a build names IGC's version, but .ze_info has its own. That is 1.20 for IGC 1.0.12504,
 * and 1.73 for IGC 2.40, which lacks these bugs. Where between them they went is not known. */
#define NEW_ZEINFO_MINOR 50

struct evidence {
    const struct compilation *compilation;
    const struct zebin *zebin;
    bool is_old;
};

/* Whether a dump whose name matches passes the test. */
static bool any_dump(const struct evidence *evidence, const char *pattern,
                     bool (*test)(const struct evidence *, const struct buffer *dump))
{
    SCOPED(arena) arena = {0};
    struct file_paths paths = file_list(evidence->compilation->dump_folder, pattern, &arena);
    FOR_EACH (path, &paths) {
        SCOPED(buffer) dump = {0};
        struct error ignored;
        if (file_read(*path, &dump, &ignored) && test(evidence, &dump))
            return true;
    }
    return false;
}

/* Whether a line has `first`, and `second` after it. */
static bool has_line(const struct buffer *dump, const char *first, const char *second)
{
    for (const char *at = buffer_text(dump); (at = strstr(at, first)); at++)
        if (memmem(at, strcspn(at, "\n"), second, strlen(second)))
            return true;
    return false;
}

/* A library's code is searched only for bugs that are certain. Its cures must be cheap, and its
 * user could do nothing about a doubt. */
static bool is_old_optimised_program(const struct evidence *evidence)
{
    return evidence->is_old && !evidence->compilation->is_library &&
           !evidence->compilation->is_unoptimised;
}

/* ---- Symptoms ---- */

static bool has_long_division(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, "div i64 ", ", %") || has_line(ir, "rem i64 ", ", %");
}

/* vISA's optimizeLogicOperation goes wrong in the routine that emulates the division. */
static bool divides_longs(const struct evidence *evidence)
{
    return is_old_optimised_program(evidence) &&
           any_dump(evidence, "*_optimized.ll", has_long_division);
}

static bool has_vector_funnel_shift(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, "call <", "@llvm.fsh");
}

/* InstCombine makes llvm.fshl of `a << n | b >> 32 - n`, and only its first component is emitted.
 */
static bool shifts_across_vectors(const struct evidence *evidence)
{
    return is_old_optimised_program(evidence) &&
           any_dump(evidence, "*_optimized.ll", has_vector_funnel_shift);
}

static bool has_vector_negation(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, " = fneg ", "<");
}

/* spirv_repair takes these apart, unless it is turned off. */
static bool negates_vector(const struct evidence *evidence)
{
    return evidence->is_old && evidence->compilation->is_unoptimised &&
           any_dump(evidence, "*_codegen.ll", has_vector_negation);
}

static bool has_wide_truncation(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    static const char truncation[] = " = trunc i";
    for (const char *at = buffer_text(ir); (at = strstr(at, truncation)); at++) {
        unsigned long width = strtoul(at + strlen(truncation), NULL, 10);
        if (width > 64 && width < 128)
            return true;
    }
    return false;
}

/* spirv_repair leaves none of the forms that it knows, unless it is turned off. */
static bool computes_wide_integer(const struct evidence *evidence)
{
    return evidence->is_old && !evidence->compilation->is_library &&
           any_dump(evidence, "*_beforeUnification.ll", has_wide_truncation);
}

static bool has_long_add_sat(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, "_s_add_sat_", "i64");
}

/* The built-in tests a signed sum for overflow, which the optimiser takes for impossible. */
static bool saturates_longs(const struct evidence *evidence)
{
    return is_old_optimised_program(evidence) &&
           any_dump(evidence, "*_beforeUnification.ll", has_long_add_sat);
}

static bool has_long_mad_sat(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, "_s_mad_sat", "i64");
}

/* The built-in takes factors of unlike signs for a negative product, although one may be 0. */
static bool saturates_long_product(const struct evidence *evidence)
{
    return !evidence->compilation->is_library &&
           any_dump(evidence, "*_beforeUnification.ll", has_long_mad_sat);
}

static bool has_long_sub_sat(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, "_s_sub_sat", "i64");
}

/* The built-in chooses the upper end only if the minuend is above 0. */
static bool saturates_long_difference(const struct evidence *evidence)
{
    return !evidence->is_old && !evidence->compilation->is_library &&
           any_dump(evidence, "*_beforeUnification.ll", has_long_sub_sat);
}

static bool has_index_past_ids(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    for (const char *at = buffer_text(ir); (at = strstr(at, "extractelement <3 x i64> ")); at++) {
        const char *index = memmem(at, strcspn(at, "\n"), ", i32 ", strlen(", i32 "));
        if (index && strtoul(index + strlen(", i32 "), NULL, 10) > 2)
            return true;
    }
    return false;
}

/* OpenCL defines get_global_id(3) as 0 and get_global_size(3) as 1. IGC indexes a vector of three,
 * which gives poison. A dimension that is not constant is no symptom, as it is nearly always good.
 */
static bool asks_for_fourth_dimension(const struct evidence *evidence)
{
    return evidence->is_old && !evidence->compilation->is_library &&
           any_dump(evidence, "*_beforeUnification.ll", has_index_past_ids);
}

static bool is_declared(const char *visa, const char *name, const char *rest)
{
    char declaration[128];
    snprintf(declaration, sizeof declaration, "\n.decl %s v_type=G type=d num_elts=%s", name, rest);
    return strstr(visa, declaration);
}

static bool has_long_copy_of_r0(const struct evidence *evidence, const struct buffer *dump)
{
    (void)evidence;
    static const char move[] = "mov (M1_NM, 16) ";
    const char *visa = buffer_text(dump);
    for (const char *at = visa; (at = strstr(at, move)); at++) {
        char line[96], target[32], source[32];
        snprintf(line, sizeof line, "%.*s", (int)strcspn(at, "\n"), at);
        if (sscanf(line + strlen(move), "%31[^(](0,0)<1> %31[^(]", target, source) == 2 &&
            is_declared(visa, source, "16 align=wordx32 alias=<%r0, 0>") &&
            is_declared(visa, target, "8 "))
            return true;
    }
    return false;
}

/* For getR0 in a subroutine, IGC copies a whole register into a variable of 32 bytes:
 *
 *     .decl V0108 v_type=G type=d num_elts=8
 *     mov (M1_NM, 16) V0108(0,0)<1> V0033(0,0)<1;1,0>
 *
 * With registers of 64 bytes that overwrites its neighbour. */
static bool overruns_copy_of_r0(const struct evidence *evidence)
{
    return evidence->is_old && connection_gpu()->grf_size == 64 &&
           any_dump(evidence, "*.visaasm", has_long_copy_of_r0);
}

static bool has_stack_calls(const struct zebin *zebin)
{
    for (size_t i = 0; i < zebin->kernel_count; i++)
        if (zebin->kernels[i].info->has_stack_calls)
            return true;
    return false;
}

static bool narrows_sub_group(const struct evidence *evidence)
{
    return evidence->compilation->wrong_sizes.size;
}

static bool has_enqueued_size_in_function(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, " call ", "GenISA.getEnqueuedLocalSize");
}

/* A function that is called through the stack reads one field of the implicit arguments for both
 * the enqueued size of its work-group and the real one. */
static bool confuses_local_sizes(const struct evidence *evidence)
{
    return compiler_allows_uneven_groups(evidence->compilation->options) &&
           has_stack_calls(evidence->zebin) &&
           any_dump(evidence, "*_afterUnification.ll", has_enqueued_size_in_function);
}

static bool has_sync_buffer(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    return has_line(ir, "define spir_kernel", "%syncBuffer");
}

static bool loses_sync_buffer(const struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->zebin->kernel_count; i++)
        if (zeinfo_has_field(evidence->zebin->kernels[i].info, ZEINFO_FIELD_SYNC_BUFFER))
            return false;
    return evidence->is_old && !evidence->compilation->is_library &&
           any_dump(evidence, "*_afterUnification.ll", has_sync_buffer);
}

/* Instructions are indented, and labels are not. */
static bool has_late_phi(const struct evidence *evidence, const struct buffer *ir)
{
    (void)evidence;
    bool is_past_phis = false;
    for (const char *line = buffer_text(ir), *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        bool is_phi = *line == ' ' && memmem(line, end - line, " = phi ", strlen(" = phi "));
        if (is_phi && is_past_phis)
            return true;
        is_past_phis = *line == ' ' && !is_phi;
    }
    return false;
}

/* Jump threading leaves a dbg.value where its phi no longer dominates it, and CodeSinking then puts
 * a copy right after that phi:
 *
 *     %x = phi float [ %div, %if.else ], [ %mul, %if.then ]
 *     call void @llvm.dbg.value(metadata float %x, ...)
 *     %y = phi float [ %div8, %if.else ], [ %mul5, %if.then ]
 *
 * DeSSA and EmitPass::MovPhiSources stop at the call, so nothing ever writes %y. */
static bool loses_phi(const struct evidence *evidence)
{
    return is_old_optimised_program(evidence) && any_dump(evidence, "*_codegen.ll", has_late_phi);
}

/* ---- The table ---- */

#define IGC_1 "1.0.12504"
#define IGC_2 "2.40"

static const struct known_bug {
    /* Where it has been seen, and what that version does. */
    const char *version, *symptom;
    bool (*shows)(const struct evidence *evidence);
    /* "NAME=value" for ocloc's environment, a build option, or NULL. An option is only advised:
     * turning the optimiser off slows a whole program down, and brings bugs of its own. */
    const char *cure;
    /* The symptom is the fault itself, so a cure that works removes it. */
    bool is_certain;
    bool is_in_most_libraries;
    /* It also goes if the debug information places no variable. */
    bool comes_of_variables;
} bugs[] = {
    {IGC_1, "gets some 64-bit divisions and remainders wrong", divides_longs,
     .cure = "IGC_VISAOptions=-noflagopt", .is_in_most_libraries = true},
    {IGC_1, "overwrites a variable where a function that is not inlined asks for an id",
     overruns_copy_of_r0, .cure = "IGC_EnableImplicitArgAsIntrinsic=0", .is_certain = true},
    {IGC_1, "builds 16 lanes for a kernel that requires a sub-group of 32, in a program with calls",
     narrows_sub_group, .cure = "IGC_FunctionControl=1", .is_certain = true},
    {IGC_1, "loses a value where branches join, in optimised code with debug information",
     loses_phi, .cure = "-cl-opt-disable", .is_certain = true, .comes_of_variables = true},
    {IGC_1, "computes only the first component of `a << n | b >> m` on vectors",
     shifts_across_vectors, .cure = "-cl-opt-disable"},
    {IGC_1, "lets add_sat of two longs saturate at the wrong end", saturates_longs,
     .cure = "-cl-opt-disable"},
    {IGC_1 " and " IGC_2, "lets mad_sat of longs saturate where 0 is multiplied by a negative",
     saturates_long_product, .cure = NULL},
    {IGC_2, "gives LONG_MIN for sub_sat(0, LONG_MIN)", saturates_long_difference, .cure = NULL},
    {IGC_1, "gives no defined id or size for a dimension above 2, and may drop what uses it",
     asks_for_fourth_dimension, .cure = NULL},
    {IGC_1, "negates only the first component of a vector under -cl-opt-disable", negates_vector,
     .is_certain = true},
    {IGC_1, "gets integers of more than 64 bits wrong, in which LLVM sums a loop's counter",
     computes_wide_integer, .cure = NULL},
    {IGC_1, "gives global_barrier a null pointer for its counters", loses_sync_buffer,
     .is_certain = true},
    {IGC_2, "gives wrong ids to a called function in a work-group that is smaller than the others",
     confuses_local_sizes, .cure = "IGC_ForceInlineStackCallWithImplArg=1"},
};

_Static_assert(COUNT_OF(bugs) <= KNOWN_BUG_LIMIT, "the settings of a build must fit");

#define EACH_BUG(bug, set)                                                                         \
    for (const struct known_bug *(bug) = bugs; (bug) < bugs + COUNT_OF(bugs); (bug)++)             \
        if ((set)&bit_of(bug))

static unsigned bit_of(const struct known_bug *bug)
{
    return 1U << (bug - bugs);
}

static bool is_option(const char *cure)
{
    return cure && cure[0] == '-';
}

/* What the user has in the cure's variable, or NULL. */
static const char *users_setting(const struct known_bug *bug)
{
    char name[64];
    if (!bug->cure || is_option(bug->cure))
        return NULL;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(bug->cure, "="), bug->cure);
    return getenv(name);
}

static bool is_old(const struct zebin *zebin)
{
    struct cursor info = elf_file_contents(&zebin->elf, ".ze_info");
    char start[64] = "";
    if (info.size)
        memcpy(start, info.data, info.size < sizeof start ? info.size : sizeof start - 1);
    const char *version = strstr(start, "'1.");
    return version && strtoul(version + 3, NULL, 10) < NEW_ZEINFO_MINOR;
}

unsigned known_bugs_find(struct compilation *compilation)
{
    struct error ignored;
    const struct buffer *output = &compilation->output.bytes;
    struct zebin *zebin = zebin_parse(output->data, output->size, &ignored);
    if (!zebin)
        return 0;
    buffer_deinit(&compilation->wrong_sizes);
    sub_groups_list_wrong(zebin, compilation->dump_folder, &compilation->wrong_sizes);
    struct evidence evidence = {compilation, zebin, is_old(zebin)};
    unsigned found = 0;
    EACH_BUG (bug, ~0U)
        found |= bug->shows(&evidence) ? bit_of(bug) : 0;
    zebin_destroy(zebin);
    return found;
}

unsigned known_bugs_of_libraries(void)
{
    unsigned set = 0;
    EACH_BUG (bug, ~0U)
        set |= bug->is_in_most_libraries ? bit_of(bug) : 0;
    return known_bugs_curable(set);
}

bool known_bugs_come_of_variables(unsigned set)
{
    EACH_BUG (bug, set)
        if (bug->comes_of_variables)
            return true;
    return false;
}

unsigned known_bugs_curable(unsigned set)
{
    unsigned curable = 0;
    EACH_BUG (bug, set)
        curable |= bug->cure && !is_option(bug->cure) && !users_setting(bug) ? bit_of(bug) : 0;
    return curable;
}

void known_bugs_cure(unsigned set, const char *settings[KNOWN_BUG_LIMIT + 1])
{
    EACH_BUG (bug, set)
        *settings++ = bug->cure;
    *settings = NULL;
}

void known_bugs_list_cures(unsigned set, struct buffer *text)
{
    EACH_BUG (bug, set)
        buffer_printf(text, "%s\n", bug->cure);
}

static bool is_cured(const struct known_bug *bug, unsigned cures)
{
    const char *setting = users_setting(bug);
    return !bug->is_certain &&
           (cures & bit_of(bug) || (setting && strstr(setting, strchr(bug->cure, '=') + 1)));
}

void known_bugs_warn(unsigned found, unsigned cures, unsigned failed)
{
    EACH_BUG (bug, found) {
        if (is_cured(bug, cures))
            continue;
        bool has_advice = bug->cure && !((cures | failed) & bit_of(bug));
        message_print("a program %s miscompiled: IGC %s (seen in %s)%s%s",
                      bug->is_certain ? "is" : "may be", bug->symptom, bug->version,
                      has_advice ? ". The cure is " : "", has_advice ? bug->cure : "");
    }
}
