/* The form of one of NVIDIA's or AMD's instructions, from its text alone. There is no table of
 * opcodes: the first operand is written if it is a bare register, but for the exceptions below.
 * A cell is a whole register. */
#include <ctype.h>

#include "base/hash.h"
#include "base/text.h"
#include "inspect/compare/form.h"

enum {
    FILE_CELLS = 1024,
    VCC = 106, /* the number of its first scalar register */
};

/* Each list of texts ends with a null. */
static const struct syntax {
    const char *files[7];    /* how the names of registers start */
    const char *waits[7];    /* how mnemonics start, as in the rest */
    const char *branches[8]; /* with the calls */
    const char *calls[3];
    const char *ends[6];         /* never fall through, unless they have a predicate */
    const char *readers[20];     /* write no operand */
    const char *two_results[12]; /* write the second operand too */
} nvidia =
    {
        {"P", "UP", "R", "UR", "B"},
        {"NOP", "DEPBAR"},
        {"BRA", "BRX", "JMP", "JMX", "CALL", "RET", "EXIT"},
        {"CALL"},
        {"BRX", "JMX", "RET", "EXIT"},
        {"BAR", "BSYNC", "BREAK", "WARPSYNC", "NANOSLEEP"},
        {"SHFL", "ATOM.", "ATOMG"},
},
  amd = {
      {"s", "v", "a", "ttmp"},
      {"s_nop", "s_waitcnt", "s_wait_", "s_delay_alu", "s_clause", "s_code_end"},
      {"s_branch", "s_cbranch", "s_setpc", "s_swappc", "s_call", "s_endpgm"},
      {"s_swappc", "s_call"},
      {"s_branch", "s_setpc", "s_endpgm"},
      {"s_cmp", "s_bitcmp", "v_cmpx", "s_setreg", "global_store", "flat_store", "buffer_store",
       "scratch_store", "image_store", "s_store", "ds_write", "ds_store", "global_atomic",
       "flat_atomic", "buffer_atomic", "ds_add", "ds_min", "ds_max"},
      {"v_add_co", "v_sub_co", "v_subrev_co", "v_addc", "v_subb", "v_div_scale", "v_mad_u64",
       "v_mad_i64", "v_mad_co"},
};

struct reader {
    const struct syntax *syntax;
    struct isa_text mnemonic;
    struct form form;
};

static bool has(struct isa_text mnemonic, const char *part)
{
    return memmem(mnemonic.begin, mnemonic.end - mnemonic.begin, part, strlen(part));
}

/* NVIDIA names only the first register of a wide result. */
static uint16_t result_width(const struct reader *reader, uint16_t cell)
{
    struct isa_text mnemonic = reader->mnemonic;
    if (reader->syntax != &nvidia || cell < 2 * FILE_CELLS)
        return 1;
    if (has(mnemonic, ".128"))
        return 4;
    return has(mnemonic, ".64") || has(mnemonic, ".WIDE") || *mnemonic.begin == 'D' ||
                   has(mnemonic, "2F.F64") || (has(mnemonic, "CS2R") && !has(mnemonic, ".32"))
               ? 2
               : 1;
}

/* Reads `R4`, `v4`, `v[4:7]` or `vcc`, and gives its end; null for any other word. */
static const char *take_register(const struct syntax *syntax, const char *text,
                                 struct form_access *access)
{
    *access = (struct form_access){.count = 1, .stride = 1, .size = 1};
    if (syntax == &amd && text_starts_with(text, "vcc")) {
        access->cell = VCC + text_starts_with(text, "vcc_hi");
        return text + strspn(text, "vc_lohi");
    }
    for (size_t file = 0; syntax->files[file]; file++) {
        if (!text_starts_with(text, syntax->files[file]))
            continue;
        const char *at = text + strlen(syntax->files[file]);
        bool is_range = *at == '[';
        if (!isdigit((uint8_t) * (at += is_range)))
            continue;
        uint32_t first = text_take_number(&at), last = first;
        if (is_range && *at == ':')
            last = text_number(at + 1, (char **)&at);
        if (first > last || last >= FILE_CELLS || (is_range ? *at++ != ']' : isalnum((uint8_t)*at)))
            return NULL;
        access->cell = file * FILE_CELLS + first;
        access->count = last - first + 1;
        return at;
    }
    return NULL;
}

static void add_access(struct form *form, struct form_access access)
{
    if (form->access_count < FORM_ACCESS_LIMIT)
        form->accesses[form->access_count++] = access;
}

static void add_register(struct reader *reader, struct form_access access, bool is_result)
{
    struct form *form = &reader->form;
    form->registers = hash_number(form->registers, access.cell);
    form->operation = hash_number(form->operation, access.cell / FILE_CELLS << 16 | access.count);
    if (!is_result || has(reader->mnemonic, "mac"))
        add_access(form, access);
    access.is_write = true;
    access.count *= result_width(reader, access.cell);
    if (is_result)
        add_access(form, access);
}

static void read_operand(struct reader *reader, struct isa_text operand, bool is_result)
{
    struct form *form = &reader->form;
    for (const char *at = operand.begin; at < operand.end;) {
        struct form_access access;
        bool starts_word = at == operand.begin || (!isalnum((uint8_t)at[-1]) && at[-1] != '_');
        const char *end = starts_word ? take_register(reader->syntax, at, &access) : NULL;
        if (end) {
            add_register(reader, access, is_result && at == operand.begin);
            at = end;
        } else if (text_starts_with(at, ".reuse")) {
            form->waits = hash_number(form->waits, form->access_count);
            at += strlen(".reuse");
        } else {
            form->operation = hash_bytes(form->operation, at++, 1);
        }
    }
    form->operation = hash_bytes(form->operation, ",", 1);
}

static bool is_predicate(const char *operand)
{
    return *operand == 'P' || text_starts_with(operand, "UP");
}

/* NVIDIA's results that are predicates come straight after the first one, or before it. */
static bool is_result(const struct reader *reader, size_t index, const char *first,
                      const char *operand)
{
    struct isa_text mnemonic = reader->mnemonic;
    if (reader->form.is_branch ||
        (text_starts_with_any(mnemonic.begin, reader->syntax->readers) && !has(mnemonic, "_rtn")))
        return false;
    return index == 0 ||
           (index == 1 &&
            (text_starts_with_any(mnemonic.begin, reader->syntax->two_results) ||
             is_predicate(operand) || (is_predicate(first) && has(mnemonic, "LOP3"))));
}

/* NVIDIA writes a label as `(NAME), and AMD a distance in words from the next instruction. */
static void read_target(struct reader *reader, const struct kernel_listing *listing,
                        const struct listed_instruction *listed, struct isa_text *operand)
{
    struct form *form = &reader->form;
    const char *mark = memmem(operand->begin, operand->end - operand->begin, "`(.L", 4);
    if (reader->syntax == &amd && form->is_branch && isdigit((uint8_t)*operand->begin)) {
        form->target = listed->offset + 4 + 4 * (int16_t)text_number(operand->begin, NULL);
        form->has_target = true;
        mark = operand->begin;
    } else if (mark && form->is_branch) {
        struct isa_operand label = {.kind = OPERAND_SYMBOL,
                                    .word = {mark + 2, strchrnul(mark, ')')}};
        form->has_target = kernel_listing_resolve(listing, listed, &label, &form->target);
    }
    if (form->has_target)
        form->offsets = form->target - listed->offset;
    operand->end = mark ? mark : operand->end;
}

struct form form_parse_vendors(const struct kernel_listing *listing,
                               const struct listed_instruction *listed)
{
    const struct syntax *syntax = listing->syntax == SYNTAX_NVIDIA ? &nvidia : &amd;
    struct isa_text guard = {listed->text,
                             *listed->text == '@' ? text_word_end(listed->text) : listed->text};
    const char *start = text_skip_blanks(guard.end);
    struct isa_text mnemonic = {start, text_word_end(start)};
    const char *first = text_skip_blanks(mnemonic.end);
    struct reader reader = {
        syntax,
        mnemonic,
        {.operation = hash_bytes(HASH_START, start, mnemonic.end - start),
         .only_waits = text_starts_with_any(mnemonic.begin, syntax->waits),
         .is_branch = text_starts_with_any(mnemonic.begin, syntax->branches),
         .is_call = text_starts_with_any(mnemonic.begin, syntax->calls),
         .never_falls_through =
             guard.begin == guard.end && (text_starts_with_any(mnemonic.begin, syntax->ends) ||
                                          text_starts_with(start, "BRA `"))},
    };
    read_operand(&reader, guard, false);
    size_t index = 0;
    for (const char *at = first; *at; index++) {
        const char *end = strchrnul(at, ',');
        struct isa_text operand = {at, end};
        read_target(&reader, listing, listed, &operand);
        read_operand(&reader, operand, is_result(&reader, index, first, at));
        at = text_skip_blanks(end + (*end == ','));
    }
    return reader.form;
}
