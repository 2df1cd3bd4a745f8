kernel void jumps(global int *a)
{
    int i = get_global_id(0), sum = 0;
    for (int j = 0; j < 4; j++) {
        if (j == 1)
            continue;
        if (j > i)
            break;
        sum += j;
    }
    if (i == 0)
        goto end;
    if (i == 1)
        return;
    sum++;
end:
    a[i] = sum * 0x100000000L / (0x100000001L + a[i]);
}
