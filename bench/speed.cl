// The kernels of speed.py.

kernel void streaming(global const float *a, global const float *b, global float *out)
{
    size_t i = get_global_id(0);
    out[i] = a[i] + 3.0f * b[i];
}

#define TILE 16

kernel void matrix(global const float *a, global const float *b, global float *out)
{
    local float left[TILE][TILE], right[TILE][TILE];
    int n = get_global_size(0), column = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

// The length of a Collatz sequence, which differs widely between neighbours.
kernel void divergent(global const uint *starts, global uint *out)
{
    uint n = starts[get_global_id(0)], steps = 0;
    for (; n != 1; steps++) {
        if (n % 2)
            n = 3 * n + 1;
        else
            n /= 2;
    }
    out[get_global_id(0)] = steps;
}

kernel void atomics(global const uint *values, global uint *histogram)
{
    local uint counts[256];
    size_t mine = get_local_id(0);
    uint value = values[get_global_id(0)];
    counts[mine] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int shift = 0; shift < 32; shift += 8)
        atomic_inc(&counts[value >> shift & 255]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&histogram[mine], counts[mine]);
}

kernel void transcendental(global const float *in, global float *out)
{
    float x = in[get_global_id(0)];
    out[get_global_id(0)] = sin(x) * exp(-x) + log(1 + x) * cos(3 * x) + sqrt(x) + pow(x, 1.5f);
}

kernel void stencil(global const float *in, global float *out)
{
    int width = get_global_size(0), height = get_global_size(1);
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}
