float inner(float x)
{
    return native_cos(native_sin(x) + x);
}

float middle(float x)
{
    float y = native_exp2(x);
    return inner(y) * y;
}

kernel void top(global float *data)
{
    int i = get_global_id(0);
    float z = middle(data[i]);
    data[i] = native_sqrt(z);
}
