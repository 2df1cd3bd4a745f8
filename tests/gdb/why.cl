struct point { float x; int tag; };

float scale(float value, float factor)
{
    float scaled = value * factor;
    return scaled;
}

kernel void chain(global const float *a, global float *out, global int *count, float gain)
{
    local float tile[4][8];
    int i = get_global_id(0), slot = get_local_id(0);
    float shifted = a[i] + 1;
    tile[slot / 8][slot % 8] = scale(shifted, gain);
    barrier(CLK_LOCAL_MEM_FENCE);
    struct point p = {tile[3 - slot / 8][slot % 8], i};
    float total = 0;
    for (int k = 0; k < 2; k++)
        total += a[i + k] * p.x;
    float earlier = i >= 32 ? out[i - 32] : 0;
    out[i] = total + earlier;
    atomic_add(count, p.tag);
    count[1 + (i == 70) * 100] = 0;
}

kernel void long_loop(global const float *a, global float *out, global int *count, float gain)
{
    float first = a[get_global_id(0)] * gain;
    float sum = 0;
    for (int k = 0; k < 8000; k++)
        sum += a[k & 7];
    float root = sqrt(first - 4);
    out[get_global_id(0)] = root + sum;
}
