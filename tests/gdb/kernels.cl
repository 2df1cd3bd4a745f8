struct point {
    int id;
    float2 at;
};

kernel void types(global const float *in, global float *out)
{
    int i = get_global_id(0);
    float4 row = vload4(i, in);
    struct point p = {i, row.xy};
    int table[2][3] = {{i, 1, 2}, {3, 4, 5 * i}};
    vstore4(row + p.at.y + table[1][i % 3], i, out);
}

kernel void fractions(global const float *in, global float *out)
{
    int i = get_global_id(0);
    float x = in[i];
    double wide = x * 0.5;
    if (i % 3 == 0)
        x = -x;
    out[i] = x + wide;
}

kernel void grid(global const int *in, global int *out)
{
    int cell = get_global_id(1) * 6 + get_global_id(0);
    int value = in[cell];
    out[cell] = value * 2;
}

kernel void prefix_sums(global const int *in, global int *out)
{
    local int sums[32];
    int slot = get_local_id(0);
    sums[slot] = in[get_global_id(0)];
    for (int gap = 1; gap < 32; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = slot >= gap ? sums[slot - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[slot] += before;
    }
    out[get_global_id(0)] = sums[slot];
}

int times(int left, int right)
{
    int product = left * right;
    return product;
}

kernel void factorials(global const int *in, global int *out)
{
    int n = in[get_global_id(0)];
    int result = 1;
    for (int k = 2; k <= n; k++)
        result = times(result, k);
    out[n] = result;
    out[n] += 1000 * n;
}

kernel void many(global const int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = in[i] + 1;
}

kernel void endless(volatile global int *in, global int *out)
{
    int i = get_global_id(0);
    while (in[i] == 0) {}
    out[i] = in[i];
}
