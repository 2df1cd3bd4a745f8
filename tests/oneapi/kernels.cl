#define APART __attribute__((noinline))

APART int square(int value)
{
    int product = value * value;
    return product;
}

APART int squared_length(int x, int y)
{
    int across = square(x);
    int up = square(y);
    return across + up;
}

APART int sum_to(int n)
{
    if (n == 0)
        return 0;
    int below = sum_to(n - 1);
    return below + n;
}

#if defined(LENGTHS)
kernel void lengths(global const int *in, global int *out)
{
    int i = get_global_id(0);
    int result = 0;
    if (i % 4 != 1)
        result = squared_length(in[i], in[i] + OFFSET);
    out[i] = result;
}
#elif defined(MIRROR)
kernel void mirror(global const int *in, global int *out)
{
    local int tile[32];
    int slot = get_local_id(0);
    local int *other = &tile[31 - slot];
    tile[slot] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = *other;
}
#elif defined(TRIANGLES)
kernel void triangles(global const int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = sum_to(in[i] % 4);
}
#elif defined(STRAY)
kernel void stray(global const int *in, global int *out)
{
    int i = get_global_id(0);
    out[i == 5 ? 1000 : i] = in[i];
}
#endif
