/* c = a * b on any OpenCL device. A group widens a tile of each input into local memory, and each
 * work-item sums ITEM_M rows of one vector of WIDTH columns in registers. */
#include "types.cl"

#define LANES (TILE_N / WIDTH)
#define ITEM_M (TILE_M * LANES / GROUP)
#define TILES_N DIVIDE_UP(SIZE_N, TILE_N)

typedef JOIN(RESULT, WIDTH) vector;

/* WIDTH elements of a matrix, with zeros beyond its edges. */
vector load(global const element *matrix, size_t rows, size_t columns, size_t row, size_t column)
{
    if (row >= rows || column >= columns)
        return 0;
    global const element *first = matrix + row * columns + column;
    if (columns % WIDTH == 0 || column + WIDTH <= columns)
        return WIDEN(WIDTH, first);
    RESULT part[WIDTH];
    for (uint i = 0; i < WIDTH; i++)
        part[i] = column + i < columns ? WIDEN_ONE(first + i) : 0;
    return JOIN(vload, WIDTH)(0, part);
}

void store(vector sum, global output *c, size_t row, size_t column)
{
    if (row >= SIZE_M || column >= SIZE_N)
        return;
    global output *first = c + row * SIZE_N + column;
    if (SIZE_N % WIDTH == 0 || column + WIDTH <= SIZE_N) {
        STORE(WIDTH, sum, first);
        return;
    }
    RESULT part[WIDTH];
    JOIN(vstore, WIDTH)(sum, 0, part);
    for (uint i = 0; column + i < SIZE_N; i++)
        STORE_ONE(part[i], first + i);
}

/* The hint stops a CPU compiler from vectorizing again, across work-items. */
__attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(vector))) kernel void
gemm(global const element *a, global const element *b, global output *c)
{
    local vector a_tile[TILE_M * TILE_K / WIDTH], b_tile[TILE_K * LANES];
    const uint item = get_local_id(0);
    const size_t top = get_group_id(0) / TILES_N * TILE_M;
    const size_t left = get_group_id(0) % TILES_N * TILE_N;
    const uint row = item / LANES * ITEM_M, lane = item % LANES;

    vector sums[ITEM_M] = {0};
    for (size_t depth = 0; depth < SIZE_K; depth += TILE_K) {
        for (uint i = item; i < TILE_M * TILE_K / WIDTH; i += GROUP)
            a_tile[i] =
                load(a, SIZE_M, SIZE_K, top + i * WIDTH / TILE_K, depth + i * WIDTH % TILE_K);
        for (uint i = item; i < TILE_K * LANES; i += GROUP)
            b_tile[i] = load(b, SIZE_K, SIZE_N, depth + i / LANES, left + i % LANES * WIDTH);
        barrier(CLK_LOCAL_MEM_FENCE);
        local const RESULT *a_rows = (local const RESULT *)a_tile + row * TILE_K;
#pragma unroll 4
        for (int k = 0; k < TILE_K; k++) {
#pragma unroll
            for (int i = 0; i < ITEM_M; i++)
                sums[i] += a_rows[i * TILE_K + k] * b_tile[k * LANES + lane];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < ITEM_M; i++)
        store(sums[i], c, top + row + i, left + lane * WIDTH);
}
