// c = a * b with VK_KHR_cooperative_matrix, for any matrix shape and subgroup size.
//
// A group steps along K through tiles in shared memory, and each subgroup sums its part of the
// tile of c in registers. While one step is multiplied, the next waits in registers and the one
// after that is on its way from memory.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "matrices.glsl"

#include "common.glsl"
#include "gemm-layout.inc"

layout(local_size_x = GROUP) in;
layout(binding = 0) readonly buffer A
{
    uvec4 a[];
};
layout(binding = 1) readonly buffer B
{
    uvec4 b[];
};
layout(binding = 2) writeonly buffer C
{
    SUM_BITS c[];
};
layout(binding = 2) writeonly buffer CMatrices
{
    SUM c_matrices[];
};
layout(binding = 3) readonly buffer PackedA
{
    uvec4 packed_a[];
};
layout(binding = 4) readonly buffer PackedB
{
    uvec4 packed_b[];
};

#define A_CHUNK(i) (PACK_A != 0 ? packed_a[i] : a[i])
#define B_CHUNK(i) (PACK_B != 0 ? packed_b[i] : b[i])

// Shared memory is addressed in units that the rows of every matrix are a multiple of.
#if MATRIX_K * ELEMENT_SIZE >= 16
#define UNIT uvec4
const uint UNITS = 1;
#else
#define UNIT uvec2
const uint UNITS = 2;
#endif

const uint SUBGROUPS = GROUP / SUBGROUP, PARTS_M = SUBGROUPS / PARTS_N;
const uint PART_M = TILE_M / PARTS_M, PART_N = TILE_N / PARTS_N;
const uint DOWN = PART_M / MATRIX_M, ACROSS = PART_N / MATRIX_N;
const uint TILE_K = DEPTH / ELEMENT_SIZE;
const uint STEPS = DIVIDE_UP(SIZE_K, TILE_K);

// Tile sizes in chunks. An odd pitch spreads the rows of a matrix over all the banks.
const uint A_WIDTH = DEPTH / 16, A_PITCH = A_WIDTH + 1;
const uint B_HEIGHT = TRANSPOSE_B ? TILE_N : TILE_K;
const uint B_WIDTH = TRANSPOSE_B ? A_WIDTH : TILE_N / CHUNK, B_PITCH = B_WIDTH + 1;
const uint B_START = TILE_M * A_PITCH, TILE_CHUNKS = B_START + B_HEIGHT * B_PITCH;
const uint A_LOADS = DIVIDE_UP(TILE_M * A_WIDTH, GROUP);
const uint LOADS = A_LOADS + DIVIDE_UP(B_HEIGHT * B_WIDTH, GROUP);
const uint CHUNK_SUMS = 16 / SUM_SIZE;
const uint RESULT_CHUNKS = MATRIX_M * MATRIX_N / CHUNK_SUMS,
           EDGE_CHUNKS = SUBGROUPS * RESULT_CHUNKS;

shared UNIT tiles[max(TILE_CHUNKS, EDGE_CHUNKS) * UNITS];

uint top, left, first_step, a_next, b_next;
uvec4 arriving[LOADS], arrived[LOADS];
MatrixA a_slice[DOWN];
MatrixB b_slice[ACROSS];
MatrixC sums[DOWN][ACROSS];

// The row and the chunk within it of this invocation's i-th load. In a narrow tile, 8 neighbours
// take rows that are `width` apart, which lie in different banks.
uvec2 place(uint i, uint width)
{
    uint item = gl_LocalInvocationID.x, row = item / width;
    if (width < 8)
        row = row / 8 * 8 + row * width % 8 + row % 8 * width / 8;
    return uvec2(row + i * (GROUP / width), item % width);
}

// The same in the whole input, at the n-th step. After the last step come the first ones again.
uvec2 source(uint i, uint n)
{
    const uint step = (first_step + n) % STEPS;
    if (i < A_LOADS)
        return place(i, A_WIDTH) + uvec2(top, step * A_WIDTH);
    return place(i - A_LOADS, B_WIDTH) +
           (TRANSPOSE_B ? uvec2(left, step * B_WIDTH) : uvec2(step * TILE_K, left / CHUNK));
}

// Where one group fills a multiprocessor, the engine idles until a step's loads are on their way,
// so their addresses are worked out a step early. With other tiles or f16 sums that is slower.
const bool AIMS_EARLY = TILE_M * TILE_N >= 128 * 256 && SUM_SIZE == 4;

void aim(uint n)
{
    const uvec2 in_a = source(0, n), in_b = source(A_LOADS, n);
    a_next = in_a.x * A_CHUNKS + in_a.y;
    b_next = in_b.x * B_CHUNKS + in_b.y;
}

// Loads beyond an edge take other data, since a branch would make the group wait for them.
uint within(uint first, uint i, uint width, uint height, uint chunks, uint rows)
{
    const uint index = first + i * (GROUP / width) * chunks;
    const bool whole = rows % height == 0 && chunks % width == 0 && height * width >= GROUP;
    return whole ? index : min(index, rows * chunks - 1);
}

void fetch()
{
    UNROLLED (i, A_LOADS)
        arriving[i] = A_CHUNK(within(a_next, i, A_WIDTH, TILE_M, A_CHUNKS, SIZE_M));
    UNROLLED (i, LOADS - A_LOADS)
        arriving[A_LOADS + i] = B_CHUNK(within(b_next, i, B_WIDTH, B_HEIGHT, B_CHUNKS, B_ROWS));
}

// What lies beyond K becomes zeros. Sums beyond M and N are never stored.
void receive(uint n)
{
    UNROLLED (i, LOADS) {
        const uvec2 at = source(i, n);
        const uint k = i < A_LOADS || TRANSPOSE_B ? at.y * CHUNK : at.x;
        arrived[i] = SIZE_K % TILE_K == 0 || k < SIZE_K ? arriving[i] : uvec4(0);
    }
}

void put(uint at, uvec4 chunk)
{
    tiles[at * UNITS] = UNIT(chunk);
    if (UNITS == 2)
        tiles[at * UNITS + 1] = UNIT(chunk.zwzw);
}

void stash()
{
    UNROLLED (i, A_LOADS) {
        const uvec2 at = place(i, A_WIDTH);
        if (TILE_M * A_WIDTH >= GROUP || gl_LocalInvocationID.x < TILE_M * A_WIDTH)
            put(at.x * A_PITCH + at.y, arrived[i]);
    }
    UNROLLED (i, LOADS - A_LOADS) {
        const uvec2 at = place(i, B_WIDTH);
        if (B_HEIGHT * B_WIDTH >= GROUP || gl_LocalInvocationID.x < B_HEIGHT * B_WIDTH)
            put(B_START + at.x * B_PITCH + at.y, arrived[A_LOADS + i]);
    }
}

uint part_row(uint i)
{
    return gl_SubgroupID / PARTS_N * PART_M + i * MATRIX_M;
}

uint part_column(uint j)
{
    return gl_SubgroupID % PARTS_N * PART_N + j * MATRIX_N;
}

void load_slice(uint k)
{
    const uint per_unit = CHUNK / UNITS;
    UNROLLED (j, ACROSS) {
        const uvec2 at = TRANSPOSE_B ? uvec2(part_column(j), k) : uvec2(k, part_column(j));
        coopMatLoad(b_slice[j], tiles, (B_START + at.x * B_PITCH) * UNITS + at.y / per_unit,
                    B_PITCH * UNITS,
                    TRANSPOSE_B ? gl_CooperativeMatrixLayoutColumnMajor
                                : gl_CooperativeMatrixLayoutRowMajor);
    }
    UNROLLED (i, DOWN)
        coopMatLoad(a_slice[i], tiles, part_row(i) * A_PITCH * UNITS + k / per_unit,
                    A_PITCH * UNITS, gl_CooperativeMatrixLayoutRowMajor);
}

void multiply_rows(uint first, uint end)
{
    UNROLLED (i, end - first)
        UNROLLED (j, ACROSS)
            sums[first + i][j] = coopMatMulAdd(a_slice[first + i], b_slice[j], sums[first + i][j]);
}

// The last slice of a step is in registers, and keeps the engine busy while the tiles change.
void advance(uint n)
{
    if (!AIMS_EARLY)
        aim(n + 2);
    fetch();
    load_slice(0);
    UNROLLED (i, TILE_K / MATRIX_K - 1) {
        multiply_rows(0, DOWN);
        load_slice((i + 1) * MATRIX_K);
    }
    if (AIMS_EARLY)
        aim(n + 3);
    barrier();
    stash();
    multiply_rows(0, DOWN * 3 / 4);
    barrier();
    multiply_rows(DOWN * 3 / 4, DOWN);
    receive(n + 2);
}

// A matrix that crosses an edge of c, or whose rows are not aligned, goes through shared memory.
void store(MatrixC sum, uint row, uint column)
{
    const bool whole = SIZE_M % TILE_M == 0 && SIZE_N % TILE_N == 0;
    if (whole ||
        (SIZE_N % CHUNK_SUMS == 0 && row + MATRIX_M <= SIZE_M && column + MATRIX_N <= SIZE_N)) {
        coopMatStore(sum, c_matrices, row * SIZE_N + column, SIZE_N,
                     gl_CooperativeMatrixLayoutRowMajor);
        return;
    }
    const uint per_unit = CHUNK_SUMS / UNITS, first = gl_SubgroupID * RESULT_CHUNKS * UNITS;
    coopMatStore(sum, tiles, first, MATRIX_N / per_unit, gl_CooperativeMatrixLayoutRowMajor);
    subgroupBarrier();
    for (uint i = gl_SubgroupInvocationID; i < MATRIX_M * MATRIX_N; i += SUBGROUP) {
        uvec2 at = uvec2(row + i / MATRIX_N, column + i % MATRIX_N);
        const uint byte = i % per_unit * SUM_SIZE, word = tiles[first + i / per_unit][byte / 4];
        if (at.x < SIZE_M && at.y < SIZE_N)
            c[at.x * SIZE_N + at.y] = SUM_BITS(word >> byte % 4 * 8);
    }
    subgroupBarrier();
}

void main()
{
    const uint tile = group_index();
    if (tile >= TILES)
        return;
    top = TILE_TOP(tile);
    left = TILE_LEFT(tile);
    UNROLLED (i, DOWN)
        UNROLLED (j, ACROSS)
            sums[i][j] = MatrixC(0);

    // Groups that share an input start apart along K, so that they do not all wait for one miss.
    // An odd distance keeps them apart when there are few steps.
    first_step = (left / TILE_N * 15 + top / TILE_M * 2) % STEPS;
    aim(0);
    fetch();
    receive(0);
    stash();
    aim(1);
    fetch();
    receive(1);
    aim(2);
    barrier();
    ROLLED (n, STEPS)
        advance(n);

    UNROLLED (i, DOWN)
        UNROLLED (j, ACROSS)
            store(sums[i][j], top + part_row(i), left + part_column(j));
}
