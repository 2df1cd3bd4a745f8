/* Each kernel runs as one group of 64 work items. */
#define KERNEL __attribute__((intel_reqd_sub_group_size(16))) kernel
#define ID ((int)get_local_id(0))
#define FENCE CLK_LOCAL_MEM_FENCE

#ifdef cl_intel_split_work_group_barrier
KERNEL void split(global int *out)
{
    local int shared[2][64];
    int sum = 0;
    for (int turn = 0; turn < 3; turn++) {
        shared[turn % 2][ID] = ID + turn;
        intel_work_group_barrier_arrive(FENCE);
        out[ID] = turn;
        intel_work_group_barrier_wait(FENCE);
        sum += shared[turn % 2][63 - ID];
    }
    out[ID] += sum;
}

KERNEL void writes_after_arriving(global int *out)
{
    local int shared[64];
    intel_work_group_barrier_arrive(FENCE);
    shared[ID] = ID;
    intel_work_group_barrier_wait(FENCE);
    out[ID] = shared[63 - ID];
}

KERNEL void reads_before_waiting(global int *out)
{
    local int shared[64];
    shared[ID] = ID;
    intel_work_group_barrier_arrive(FENCE);
    out[ID] = ID < 48 ? 0 : ((volatile local int *)shared)[63 - ID];
    intel_work_group_barrier_wait(FENCE);
}
#endif

#ifdef cl_khr_subgroup_named_barrier
/* The two halves meet apart, and then the middle two sub-groups do. */
KERNEL void named(global int *out)
{
    local int shared[64];
    local NamedBarrier_t *low = named_barrier_init(2), *high = named_barrier_init(2);
    local NamedBarrier_t *middle = named_barrier_init(2);
    shared[ID] = ID;
    if (get_sub_group_id() < 2)
        work_group_named_barrier(low, FENCE);
    else
        work_group_named_barrier(high, FENCE);
    int sum = shared[ID ^ 16];
    if (get_sub_group_id() == 1 || get_sub_group_id() == 2) {
        work_group_named_barrier(middle, FENCE);
        sum += shared[ID ^ 32];
    }
    out[ID] = sum;
}

KERNEL void reads_the_other_half(global int *out)
{
    local int shared[64];
    local NamedBarrier_t *low = named_barrier_init(2), *high = named_barrier_init(2);
    shared[ID] = ID;
    if (get_sub_group_id() < 2)
        work_group_named_barrier(low, FENCE);
    else
        work_group_named_barrier(high, FENCE);
    out[ID] = shared[ID ^ 32];
}

KERNEL void too_few_come(global int *out)
{
    local NamedBarrier_t *three = named_barrier_init(3);
    if (get_sub_group_id() < 2)
        work_group_named_barrier(three, FENCE);
    out[ID] = ID;
}
#endif

#ifdef cl_intel_subgroup_split_matrix_multiply_accumulate
__attribute__((intel_reqd_sub_group_size(8))) kernel void fused(global int *out)
{
    int rows = get_sub_group_id() + 1;
    int2 sums = intel_sub_group_i8_i8_split_matrix_mad_k32(rows, (int8)1, (int2)0);
    out[ID] = sums.x * 100 + sums.y;
}

__attribute__((intel_reqd_sub_group_size(8))) kernel void half_a_pair(global int *out)
{
    if (get_sub_group_id() != 1)
        out[ID] = intel_sub_group_i8_i8_split_matrix_mad_k32(ID, (int8)1, (int2)0).y;
}
#endif
