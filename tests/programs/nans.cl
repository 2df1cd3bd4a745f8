/* Each kernel gets a[i] = i - 3 and b[i] = 0.5, for 64 work items in groups of 32. A comment says
 * which work item is the first to make what on that line; kernels without one make nothing. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define KERNEL(name, type)                                                                         \
    kernel void name(global type *out, global const float *a, global const float *b, float minus_inf)
#define I get_global_id(0)

KERNEL(divides, float)
{
    float x = a[I];
    out[I] = b[I] / x; // 3: 0.5 / 0 = inf
}

KERNEL(divides_zeros, float)
{
    float x = a[I], y = x * b[I];
    out[I] = 1 + y / x; // 3: 0 / 0 = nan
}

KERNEL(takes_root, float)
{
    float root = sqrt(a[I] + 1); // 0: sqrt(-2) = nan
    out[I] = root * b[I];
}

KERNEL(takes_logarithm, float)
{
    out[I] = log(a[I] + 3); // 0: log(0) = -inf
}

KERNEL(takes_power, float)
{
    out[I] = pow(a[I], 0.5f); // 0: pow(-3, 0.5) = nan
}

KERNEL(takes_arc_cosine, float)
{
    out[I] = I ? acos(a[I]) : NAN; // 1: acos(-2) = nan
}

KERNEL(overflows_then_divides, float)
{
    float e = exp(a[I] * 2); // 48: exp(90) = inf
    out[I] = e / (e + 1);
}

KERNEL(subtracts_arguments, float)
{
    float x = a[I] < 40 ? a[I] : minus_inf;
    out[I] = x - minus_inf; // 43: -inf - -inf = nan
}

KERNEL(in_half, half)
{
    half x = a[I] * 10;
    out[I] = x * x; // 29: 260 * 260 = inf in half
}

KERNEL(narrows, half)
{
    vstore_half(a[I] * 2000, I, out); // 36: half(66000) = inf
}

KERNEL(in_vector, float4)
{
    float4 x = (float4)(1, a[I] + 3, 50 - a[I], 2);
    out[I] = rsqrt(x).wzyx; // 0: rsqrt(0) = inf
}

KERNEL(through_local, float)
{
    local float tile[32];
    tile[get_local_id(0)] = asin(a[I] / 35); // 39: asin(1.0285715) = nan
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[31 - get_local_id(0)];
}

KERNEL(through_private, float)
{
    float table[40];
    for (int k = 0; k < 40; k++)
        table[k] = 8 / (a[I] - k); // 3: 8 / 0 = inf
    out[I] = table[(int)b[I]];
}

KERNEL(through_atomic, float)
{
    float x = log1p(a[I] + 2); // 0: log1p(-1) = -inf
    volatile global int *sum = (volatile global int *)out + get_group_id(0);
    for (int old = *sum, seen; (seen = atomic_cmpxchg(sum, old, as_int(as_float(old) + x))) != old;)
        old = seen;
}

KERNEL(discards, float)
{
    float x = a[I], root = sqrt(x);
    out[I] = (x > 0 ? log(x) : 0) + fmax(root, 0) + 1 / exp(x * 9 + 30) + tanh(x * 1e30f);
}

KERNEL(mends, float)
{
    volatile global float *cell = out + I;
    *cell = sqrt(a[I]);
    if (isnan(*cell))
        *cell = 0;
}

KERNEL(has_literals, float4)
{
    float x = a[I];
    out[I] = (float4)(x > 0 ? log(x) : -INFINITY, x > 0 ? sqrt(x) : NAN, x + INFINITY, nan(0u));
}

KERNEL(hands_on_input, float4)
{
    float x = b[64 + I];
    out[I] = (float4)(log(x), 2 * x + minus_inf, pow(x, a[I]), exp(-minus_inf));
}

KERNEL(has_integers, int4)
{
    int x = log(a[I] + 4) * 100;
    out[I] = (int4)(-x, 0x7f800000 + x, convert_int_sat(a[I] * 1e20f), isless((float2)(a[I]), 0).x);
}

#ifdef cl_khr_fp64
KERNEL(in_double, double)
{
    out[I] = log10((double)a[I] + 0.25); // 0: log10(-2.75) = nan
}
#endif

KERNEL(scans, float)
{
    out[I] = sub_group_scan_exclusive_max(exp(a[I] / 9));
}

KERNEL(in_one_work_item, float)
{
    if (I == 37)
        out[0] = acosh(a[3]); // 37: acosh(0) = nan
}

KERNEL(divisor_is_difference, float)
{
    float divisor = a[I] - 9;
    out[I] = fmod(17, divisor); // 12: fmod(17, 0) = nan
}

KERNEL(has_whole_exponent, float)
{
    out[I] = pown(a[I], 25); // 38: pown(35, 25) = inf
}

KERNEL(has_negative_exponent, float)
{
    out[I] = rootn(a[I] + 3, (int)(b[I] - 2.5f)); // 0: rootn gives inf, from 0
}

KERNEL(has_two_causes, float)
{
    out[I] = b[I] / a[I] + sqrt(50 - a[I]); // 3: 0.5 / 0 = inf
}

KERNEL(shares_elements, float)
{
    if (get_local_id(0) < 5)
        out[get_local_id(0)] = log(b[I] - 1); // 0: log(-0.5) = nan
}

KERNEL(negates_argument, float)
{
    float x = -b[I];
    out[I] = log(x); // 0: log(-0.5) = nan
}
