#define RESET() (hidden = 9)
typedef struct { float3 origin; char depth; } Ray;
constant float WEIGHTS[3] = {0.25f, -0.1f, 8};
constant int SPARSE[100] = {1, -2, 3};
constant uchar BOX[2][3] = {{0x63, '\\', '"'}, {0, 255, 1}};
constant Ray START = {(float3)(1, 2, 3), -7};

void fill(int *place)
{
    *place = SPARSE[2] + 2;
}

kernel void declared(global int *out)
{
    constant int inner[2] = {11, 12};
    int i = get_global_id(0);
    int filled, hidden, pair[2];
    int last;
    fill(&filled);
    RESET();
    for (int j = 0; j < 2; j++) {
        pair[j] = j + 20;
        int step;
        step = j + 30;
        last = step;
    }
    int late; if (i < 9) late = filled + hidden + pair[1] + last;
    out[i] = late + inner[i] + BOX[1][i] + WEIGHTS[2] + START.depth;
}
