/* The kernels of level_zero.c. With LIBRARY or IMPORTER, the two halves of a program to link. */
#if defined LIBRARY
int triple(int value)
{
    return 3 * value;
}
#elif defined IMPORTER
int triple(int value);

kernel void tripled(global int *values)
{
    values[get_global_id(0)] = triple(get_global_id(0));
}
#elif defined IMAGES
kernel void shift(global int *values, read_only image2d_t from, sampler_t sampler,
                  write_only image3d_t to)
{
    int x = get_global_id(0);
    int4 texel = read_imagei(from, sampler, (float2)((x - 0.5f) / 3, 0.75f));
    write_imagei(to, (int4)(x, 0, 1, 0), texel.yxzw);
    values[x] = texel.w + get_image_width(from);
}
#else
global int total = 40;

kernel void scale(global int *values, int factor)
{
    int index = get_global_id(0);
    int scaled = values[index] * factor;
    values[index] = scaled;
}

kernel void reverse(global int *values, local int *staged)
{
    size_t id = get_local_id(0);
    staged[id] = get_global_id(0) + 100 * get_global_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_linear_id()] = staged[get_local_size(0) - 1 - id];
}

__attribute__((reqd_work_group_size(2, 1, 1))) kernel void count(void)
{
    atomic_inc(&total);
}

kernel void spin(volatile global int *flag)
{
    while (!*flag)
        ;
}

kernel void talk(volatile global int *values)
{
    while (values[0] < 50000)
        values[0]++;
    printf("kernel: %d\n", values[0]);
}
#endif
