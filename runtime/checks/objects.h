/* Says which buffer or array an address belongs to, or is nearest to. */
#ifndef RUNTIME_CHECKS_OBJECTS_H
#define RUNTIME_CHECKS_OBJECTS_H

#include "runtime/checks/kernel-facts.h"
#include "runtime/checks/tensor-text.h"

struct object {
    /* Such as "argument 'c'". Empty if there is nothing to name. */
    char name[160];
    /* Of the access, from the object's start. */
    int64_t offset;
    uint64_t size;
    bool is_argument, is_freed, is_null;
    /* Where the access was meant to go. */
    enum emu_space space;
    /* For an argument of a Triton kernel. */
    struct tensor_place tensor;
    /* For an image, which lives as long as the launch: the coordinates of the access. */
    const struct image *image;
    int32_t texel[3];
};

/* Only the fault's kind, offset, access and surface are used. `size` of its bytes are of interest.
 */
struct object object_near(const struct launch *launch, const struct kernel_facts *facts,
                          const struct emu_fault *fault, uint64_t size);
/* The array with that SPIR-V id. The caller sets the offset and the size. */
struct object object_declared(const struct kernel_facts *facts, uint32_t id);
/* The same for the row or member that a trap's id stands for. */
struct object object_inner(const struct kernel_facts *facts, uint32_t id);
/* What a pointer of any address space, as a number, is nearest to. */
struct object object_at_pointer(const struct launch *launch, const struct kernel_facts *facts,
                                uint64_t pointer);

/* Appends where an access of `size` bytes lies in the object, or how far outside it. */
void object_put_description(const struct object *object, uint64_t size, struct buffer *text);

#endif
