// c = a * b without cooperative matrices. A group widens a tile of each input into shared memory,
// and each invocation sums ITEM_M rows of ITEM_N columns in registers.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "types.glsl"

#include "common.glsl"

layout(local_size_x = GROUP) in;
layout(binding = 0) readonly buffer A
{
    BITS a[];
};
layout(binding = 1) readonly buffer B
{
    BITS b[];
};
layout(binding = 2) writeonly buffer C
{
    SUM c[];
};

const uint TILE_K = 16, ITEM_N = 4, LANES = TILE_N / ITEM_N, ITEM_M = TILE_M * LANES / GROUP;
const uint TILES_N = DIVIDE_UP(SIZE_N, TILE_N);

shared RESULT a_tile[TILE_M * TILE_K], b_tile[TILE_K * TILE_N];

void stage(uint top, uint left, uint depth)
{
    for (uint i = gl_LocalInvocationID.x; i < TILE_M * TILE_K; i += GROUP) {
        uint row = top + i / TILE_K, k = depth + i % TILE_K;
        a_tile[i] = row < SIZE_M && k < SIZE_K ? WIDEN(a[row * SIZE_K + k]) : RESULT(0);
    }
    for (uint i = gl_LocalInvocationID.x; i < TILE_K * TILE_N; i += GROUP) {
        uint k = depth + i / TILE_N, column = left + i % TILE_N;
        b_tile[i] = k < SIZE_K && column < SIZE_N ? WIDEN(b[k * SIZE_N + column]) : RESULT(0);
    }
}

void main()
{
    const uint top = group_index() / TILES_N * TILE_M, left = group_index() % TILES_N * TILE_N;
    if (top >= SIZE_M)
        return;
    const uint row = gl_LocalInvocationID.x / LANES * ITEM_M, lane = gl_LocalInvocationID.x % LANES;
    RESULT sums[ITEM_M * ITEM_N];
    UNROLLED (i, ITEM_M * ITEM_N)
        sums[i] = RESULT(0);

    for (uint depth = 0; depth < SIZE_K; depth += TILE_K) {
        stage(top, left, depth);
        barrier();
        for (uint k = 0; k < TILE_K; k++)
            UNROLLED (i, ITEM_M * ITEM_N)
                sums[i] += a_tile[(row + i / ITEM_N) * TILE_K + k] *
                           b_tile[k * TILE_N + i % ITEM_N * LANES + lane];
        barrier();
    }

    UNROLLED (i, ITEM_M * ITEM_N) {
        uvec2 at = uvec2(top + row + i / ITEM_N, left + i % ITEM_N * LANES + lane);
        if (at.x < SIZE_M && at.y < SIZE_N)
            c[at.x * SIZE_N + at.y] = SUM(sums[i]);
    }
}
