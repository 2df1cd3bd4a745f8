/* More OpenCL kernels for the checker: assignments that the source hides, and indices of which IGC
 * computes only some bits. */

/* A build option might define it, so these are as unknown as a header's macros. */
#ifndef HAS_OWN_MACROS
#define next_random(s) (s = s * 5 + 1)
#define BUMP(n) count += n
#define ADVANCE() at += ints[i]
#endif

kernel void unknown_macros(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    int seed = 1;
    int count = 0;
    int at = 0;
    int r = next_random(seed) + ints[i];
    BUMP(r);
    out[i] = r;
    ADVANCE();
    out[i] += seed + count * ints[at];
}

void set(int *to, int value)
{
    *to = value;
}

kernel void unseen_address(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    int z = 4;
    set((int *const)&z, ints[i]);
    out[i] = ints[0];
    out[i] += z * ints[1];
}

kernel void stepped_index(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    int step = ints[i] > 8 ? -1 : 1;
    int k = (ints[i] & 7) ^ (i & 1);
    int next = k * step;
    int v = (ints + 8)[next];
    out[i] = v + 1;
}

kernel void flagged_index(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    int link = ints[i] | ints[0] << 31;
    int node = link & 0x7fffffff;
    int child = node + 1;
    int v = ints[child];
    out[i] = v + link;
}

kernel void halved_index(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    int n = ints[i] - 9;
    int middle = n >> 1;
    int k = middle + ints[3];
    int v = ints[k];
    out[i] = v + 1;
}
