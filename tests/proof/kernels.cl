/* The OpenCL kernels that the checker runs, on the emulated GPU and as plain C. */

int inner(int v)
{
    int u = v * v + 3;
    return u;
}

int middle(int b)
{
    int t = inner(b);
    t += inner(t & 7);
    return t;
}

kernel void nested_calls(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    int sum = 0;
    for (int j = 0; j < ints[i] % 4; j++) {
        sum += middle(ints[j] + i);
    }
    out[i] = sum;
}

kernel void branches(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    float x = floats[i];
    int kind;
    if (x > 2.0f) {
        float half_x = x * 0.5f;
        x = half_x + floats[0];
        kind = 1;
    } else if (i & 1) {
        kind = ints[i];
    } else {
        x = -x;
        kind = 3;
    }
    out[i] = kind + (int)x;
}

kernel void wide_numbers(global const int *ints, global const float *floats, global int *out)
{
    unsigned long i = get_global_id(0);
    long product = ints[i] * 3000000007L;
    short low = (short)product;
    uchar byte = (uchar)(ints[i] * 9);
    while (product > 4000000000L) {
        product = product >> 1;
        low += byte;
    }
    out[i] = (int)(product >> 8) + low;
}

struct pair {
    int count;
    float weight;
};

kernel void aggregates(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    struct pair both = {ints[i], floats[i]};
    float4 v = {floats[0], floats[i], 2.0f, floats[1]};
    int window[4];
    for (int k = 0; k < 4; k++) {
        window[k] = ints[k] + i;
    }
    both.count += window[i & 3];
    v.z = v.x + v.y;
    out[i] = both.count + (int)(both.weight * v.z + v.w);
}

kernel void shared_tile(global const int *ints, global const float *floats, global int *out)
{
    local int tile[20];
    int slot = get_local_id(0);
    tile[slot] = ints[slot];
    barrier(CLK_LOCAL_MEM_FENCE);
    int partner = 19 - slot;
    int mirrored = tile[partner];
    out[slot] = mirrored;
}

__attribute__((noinline)) float weigh(global const float *values, int count)
{
    float total = 0;
    for (int k = 0; k < count; k++) {
        total += values[k];
    }
    return total;
}

kernel void real_calls(global const int *ints, global const float *floats, global int *out)
{
    int i = get_global_id(0);
    global const float *own = floats + (i & 7);
    float first = weigh(own, i % 3);
    float second = weigh(floats, 2);
    out[i] = (int)(first * 4 + second * 8);
}
