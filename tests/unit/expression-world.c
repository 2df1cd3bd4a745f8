#include "tests/unit/expression-world.h"

#include <dwarf.h>
#include <math.h>

#include "base/array.h"

uint8_t world_memory[WORLD_SIZE];
static size_t used;

static const struct model_file file;
static struct model_scope scope, callee = {.name = "norm", .file = &file};
static struct model_scope *functions[] = {&scope, &callee};
static struct model model;
static struct loaded_kernel kernel;
static const struct launch launch = {&kernel,
                                     2,
                                     .global_size = {6, 8, 1},
                                     .local_size = {2, 4, 1},
                                     .setup.simd_width = WORLD_LANES,
                                     .group_count = {3, 2, 1}};
static struct work_item items[WORLD_LANES];
static const struct execution running = {&launch, &model, .first_group = items,
                                         .first_item = {.global_id = {4, 4}, .group_id = {2, 1}}};

void world_begin(bool is_python)
{
    arena_deinit(&model.arena);
    model = (struct model){
        .is_python = is_python, .functions = functions, .function_count = COUNT_OF(functions)};
    scope = (struct model_scope){.name = "sum", .file = &file};
    kernel.id++;
    used = 0;
    for (unsigned i = 0; i < WORLD_LANES; i++)
        items[i] = (struct work_item){.local_id = {i % 2, i / 2}};
}

struct frame world_frame(unsigned lane)
{
    return (struct frame){&running, {0, lane}, .source = {"kernel", .scope = &scope}};
}

uint64_t world_store(const void *bytes, size_t size)
{
    size_t start = used;
    if (size > WORLD_SIZE - used)
        abort();
    memcpy(world_memory + start, bytes, size);
    used += size;
    return WORLD_BASE + start;
}

#define KEEP(value) arena_copy(&model.arena, &(value), sizeof(value))

const struct model_type *world_type(struct model_type type)
{
    type.members = arena_copy(&model.arena, type.members, type.member_count * sizeof *type.members);
    type.next = model.types;
    return model.types = KEEP(type);
}

const struct model_type *world_number_type(enum dtype dtype)
{
    const struct dtype_info *info = &dtypes[dtype];
    if (info->kind != KIND_COMPLEX)
        return world_type((struct model_type){MODEL_TYPE_BASE, info->name, info->size,
                                              .encoding = info->kind == KIND_BOOL ? DW_ATE_boolean
                                                          : info->kind == KIND_FLOAT ? DW_ATE_float
                                                          : info->is_signed          ? DW_ATE_signed
                                                                            : DW_ATE_unsigned});
    const struct model_type *part = world_number_type(dtype_real(dtype));
    struct model_member members[] = {{"real", part, .value = 0},
                                     {"imag", part, .value = (int64_t)part->size}};
    return world_type((struct model_type){
        MODEL_TYPE_STRUCT, arena_printf(&model.arena, "%s ({float, float})", info->name),
        info->size, .members = members, .member_count = 2});
}

const struct model_type *world_array_type(const struct model_type *element, uint64_t count)
{
    return world_type((struct model_type){MODEL_TYPE_ARRAY, .size = count * element->size,
                                          .count = count, .target = element});
}

const struct model_type *world_pointer_type(const struct model_type *target)
{
    return world_type((struct model_type){MODEL_TYPE_POINTER, .size = 8, .target = target});
}

struct model_variable *world_variable(const char *name, const struct model_type *type,
                                      const void *values, bool varies)
{
    struct model_variable variable = {arena_strdup(&model.arena, name), .type = type};
    if (values) {
        struct place place = {
            PLACE_GLOBAL, .stride = varies ? (int64_t)type->size : 0,
            .offset = (int64_t)world_store(values, type->size * (varies ? WORLD_LANES : 1))};
        struct piece piece = {.lower = KEEP(place)};
        struct model_location location = {{0, 1}, KEEP(piece), .piece_count = 1};
        variable.locations = KEEP(location);
        variable.location_count = 1;
    }
    struct model_variable **end = &scope.variables;
    while (*end)
        end = &(*end)->next;
    return *end = KEEP(variable);
}

struct model_variable *world_ndarray(const char *name, enum dtype dtype, char order,
                                     const struct array_layout *layout, uint64_t data)
{
    const struct model_type *integer = world_number_type(DTYPE_INT64);
    const struct model_type *tuple = world_array_type(integer, layout->rank);
    struct model_member members[] = {
        {"nitems", integer, .value = 0},
        {"itemsize", integer, .value = 8},
        {"data", world_pointer_type(world_number_type(dtype)), .value = 16},
        {"shape", tuple, .value = 24},
        {"strides", tuple, .value = 24 + (int64_t)tuple->size}};
    const char *type_name =
        arena_printf(&model.arena, "DpnpNdArray(dtype=%s, ndim=%u, layout=%c, address_space=1)",
                     dtypes[dtype].name, layout->rank, order);
    struct array_layout passed = *layout;
    passed.item_size = dtypes[dtype].size;
    if (order != 'A')
        array_layout_pack(&passed, ARRAY_ORDER_C);
    int64_t fields[3 + 2 * ARRAY_RANK_LIMIT] = {1, passed.item_size, (int64_t)data};
    for (unsigned i = 0; i < layout->rank; i++) {
        fields[0] *= fields[3 + i] = passed.shape[i];
        fields[3 + layout->rank + i] = passed.strides[i];
    }
    return world_variable(
        name,
        world_type((struct model_type){MODEL_TYPE_STRUCT, type_name, 24 + 2 * tuple->size,
                                       .members = members, .member_count = COUNT_OF(members)}),
        fields, false);
}

static void add_scalars(void)
{
    const struct model_type *int32 = world_number_type(DTYPE_INT32);
    world_variable("i", world_number_type(DTYPE_INT64),
                   (int64_t[]){0, 1, 2, 3, -1, -4, 4, INT64_MIN}, true);
    world_variable("n", int32, (int32_t[]){7, -7, 0, 1, 2, 3, INT32_MAX, INT32_MIN}, true);
    world_variable("u", world_number_type(DTYPE_UINT8), (uint8_t[]){200, 0, 1, 2, 3, 4, 5, 255},
                   true);
    world_variable("w", world_number_type(DTYPE_UINT64),
                   (uint64_t[]){1, 0, 2, 3, 4, 5, 1ULL << 63, UINT64_MAX}, true);
    world_variable("x", world_number_type(DTYPE_FLOAT32),
                   (float[]){0.1F, -0.0F, 2, 1e30F, NAN, -INFINITY, 0.5F, -3}, true);
    world_variable("c", world_number_type(DTYPE_BOOL), (bool[]){1, 0, 1, 0, 0, 1, 1, 0}, true);
    world_variable("gone", int32, NULL, false)->reason = "the optimiser removed it";
}

static void add_python_variables(void)
{
    uint64_t floats =
        world_store((float[]){0.25F, 0.5F, 0.75F, 1, 1.25F, 1.5F, 1.75F, 2}, 8 * sizeof(float));
    uint64_t ints = world_store((int32_t[]){0, 3, 1, 4, 2, 5}, 6 * sizeof(int32_t));
    world_ndarray("a", DTYPE_FLOAT32, 'C', &(struct array_layout){1, .shape = {4}}, floats);
    world_ndarray("view", DTYPE_FLOAT32, 'A', &(struct array_layout){1, 4, {4}, {8}}, floats);
    world_ndarray("Z", DTYPE_COMPLEX64, 'C', &(struct array_layout){2, .shape = {2, 2}}, floats);
    world_ndarray("F", DTYPE_INT32, 'F', &(struct array_layout){2, .shape = {2, 3}}, ints);
    world_ndarray("lost", DTYPE_INT32, 'C', &(struct array_layout){1, .shape = {2000}}, 0x1000);
    world_variable("t", world_array_type(world_number_type(DTYPE_INT64), 2), (int64_t[]){5, -6},
                   false);
    world_variable("z", world_number_type(DTYPE_COMPLEX128), (double[]){1, 2}, false);
    world_variable("float", world_number_type(DTYPE_FLOAT64), &(double){2.5}, false);
    world_variable("N", world_number_type(DTYPE_INT64), &(int64_t){16}, false)->role =
        MODEL_ROLE_CONSTANT;
    world_variable("item", NULL, NULL, false);
    world_variable(
        "g", world_type((struct model_type){MODEL_TYPE_STRUCT, .name = "Anonymous struct ({})"}),
        NULL, false);
    world_variable("later", world_number_type(DTYPE_INT64), NULL, false)->is_complete = true;
    /* It is assigned where `c` is true. */
    const struct piece *guard = model_find_variable(&scope, 0, "c")->locations->pieces;
    world_variable("maybe", world_number_type(DTYPE_INT64), &(int64_t){9}, false)
        ->locations->guard = guard;
}

static void add_opencl_variables(void)
{
    const struct model_type *real = world_number_type(DTYPE_FLOAT32),
                            *int32 = world_number_type(DTYPE_INT32);
    const struct model_type *float4 = world_type((struct model_type){
        MODEL_TYPE_ARRAY, .size = 16, .is_vector = true, .count = 4, .target = real});
    struct model_member members[] = {{"tag", int32, .value = 0},
                                     {"xy", world_array_type(real, 2), .value = 4}};
    const struct model_type *point = world_type(
        (struct model_type){MODEL_TYPE_STRUCT, "point", 12, .members = members, .member_count = 2});
    const struct {
        int32_t tag;
        float xy[2];
    } points[] = {{7, {0.5F, 1.5F}}, {8, {2.5F, 3.5F}}};
    const float floats[] = {1, 2, 3, 4, 5, 6, 7, 8};
    uint64_t in_floats = world_store(floats, sizeof floats),
             in_points = world_store(points, sizeof points);
    world_type((struct model_type){MODEL_TYPE_ENUM, "colour", 4,
                                   .members = &(struct model_member){"RED", .value = 2},
                                   .member_count = 1});
    world_variable("v", float4, floats, false);
    world_variable("in", world_pointer_type(real), &in_floats, false);
    world_variable("vs", world_pointer_type(float4), &in_floats, false);
    world_variable("p", world_pointer_type(point), &in_points, false);
    world_variable("s", point, points, false);
    world_variable("tile", world_array_type(world_array_type(int32, 3), 2),
                   (int32_t[]){1, 2, 3, 4, 5, 6}, false);
}

void world_begin_sample(bool is_python)
{
    world_begin(is_python);
    add_scalars();
    if (is_python)
        add_python_variables();
    else
        add_opencl_variables();
}

bool world_lanes_agree(struct expression *expression)
{
    struct error first, error;
    uint32_t failed,
        holding = expression_test(expression, &running, 0, (1 << WORLD_LANES) - 1, &failed, &first);
    for (unsigned lane = 0; lane < WORLD_LANES; lane++) {
        SCOPED(arena) arena = {0};
        struct frame frame = world_frame(lane);
        const struct object *object =
            expression_evaluate(expression, &frame, MEANING_C_FIRST, &arena, &error);
        bool truth = false, has_truth = object && object_truth(object, &truth, &error);
        /* C has a truth of its own for arrays and structs. */
        if (expression_has_c_meaning(expression, &frame) &&
            (!object || object_describe(object).class != OBJECT_CLASS_SCALAR))
            continue;
        if (has_truth == (failed >> lane & 1) || truth != (holding >> lane & 1))
            return false;
    }
    return true;
}

/* ---- In place of the core's ---- */

struct storage storage_of_pointer(const struct execution *execution, unsigned thread,
                                  uint64_t pointer)
{
    (void)execution;
    return (struct storage){.thread = thread, .address = pointer};
}

struct span storage_find(const struct execution *execution, const struct storage *storage)
{
    (void)execution;
    return span_in(world_memory, used, storage->address - WORLD_BASE);
}

uint8_t *storage_find_writable(const struct execution *execution, const struct storage *storage,
                               size_t size)
{
    struct span span = storage_find(execution, storage);
    return span.size >= size ? (uint8_t *)span.bytes : NULL;
}

bool debugger_write(struct debugger *debugger, const struct storage *storage, const void *bytes,
                    size_t size)
{
    (void)debugger;
    return memcpy(storage_find_writable(&running, storage, size), bytes, size);
}

bool frame_find(const struct execution *execution, struct lane lane, unsigned level,
                struct frame *frame)
{
    (void)execution;
    *frame = world_frame(lane.index);
    return level == 0;
}

uint32_t execution_lane_offset(const struct execution *execution, struct lane lane, unsigned *depth)
{
    (void)execution, (void)lane;
    if (depth)
        *depth = 0;
    return 0;
}

unsigned execution_call_depth(const struct execution *execution, unsigned thread)
{
    (void)execution, (void)thread;
    return 0;
}

bool execution_work_item(const struct execution *execution, struct lane lane,
                         struct work_item *item)
{
    (void)execution;
    *item = items[lane.index];
    return true;
}
