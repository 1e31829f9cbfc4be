/* c = a * b with mma.sync, for NVIDIA's compute capability 8.0 and later.
 *
 * A group steps along K through a ring of tiles that cp.async fills, and each warp sums its part of
 * the tile of c in registers. */
#include "nvidia.cl"

#include "gemm-layout.inc"

#define PARTS_N (GROUP == 256 && TILE_N >= TILE_M ? 4 : 2)
#define PART_M (TILE_M * PARTS_N * 32 / GROUP)
#define PART_N (TILE_N / PARTS_N)
#define DOWN (PART_M / 16)
#define ACROSS (PART_N / 16)
#define TILE_K (DEPTH / ELEMENT_SIZE)
#define STEPS DIVIDE_UP(SIZE_K, TILE_K)
#define SLICES (DEPTH / 32)

/* Tile sizes in chunks. */
#define A_WIDTH (DEPTH / 16)
#define B_HEIGHT (TRANSPOSE_B ? TILE_N : TILE_K)
#define B_WIDTH (TRANSPOSE_B ? A_WIDTH : TILE_N / CHUNK)
#define B_START (TILE_M * DEPTH)
#define STAGE ((TILE_M + TILE_N) * DEPTH)

typedef struct {
    uint4 a[DOWN], b[ACROSS];
} slice;

/* Where a chunk lies in its tile, so that 8 rows of one column lie in different banks. */
uint swizzle(uint row, uint chunk, uint width)
{
    return (row * width + (chunk ^ (width == 4 ? row / 2 % 4 : row % 8))) * 16;
}

/* Starts to copy a tile of a matrix of chunks, with zeros beyond its edges. */
void copy_tile(uint tile, uint height, uint width, global const uint4 *matrix, uint rows,
               uint chunks, uint top, uint left)
{
    const uint row = (uint)get_local_id(0) / width, chunk = (uint)get_local_id(0) % width;
    global const uint4 *first = matrix + (size_t)(top + row) * chunks + left + chunk;
#pragma unroll
    for (uint down = 0; down < height; down += GROUP / width) {
        const bool inside = (rows % height == 0 || top + row + down < rows) &&
                            (chunks % width == 0 || left + chunk < chunks);
        __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                         :
                         : "r"(tile + swizzle(row + down, chunk, width)),
                           "l"(inside ? first + (size_t)down * chunks : matrix),
                           "r"(inside ? 16 : 0));
    }
}

void fetch(uint stage, global const uint4 *a, global const uint4 *b, uint top, uint left, uint step)
{
    if (step < STEPS) {
        copy_tile(stage, TILE_M, A_WIDTH, a, SIZE_M, A_CHUNKS, top, step * A_WIDTH);
        copy_tile(stage + B_START, B_HEIGHT, B_WIDTH, b, B_ROWS, B_CHUNKS,
                  TRANSPOSE_B ? left : step * TILE_K, TRANSPOSE_B ? step * B_WIDTH : left / CHUNK);
    }
    __asm__ volatile("cp.async.commit_group;");
}

/* Waits until every work-item has at most so many fetches under way. */
#define AWAIT_FETCHES(most)                                                                        \
    do {                                                                                           \
        __asm__ volatile("cp.async.wait_group %0;" : : "n"(most) : "memory");                      \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
    } while (0)

#define LDMATRIX(option)                                                                           \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" option ".shared.b16 {%0, %1, %2, %3}, [%4];"  \
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)                                          \
                     : "r"(address))

uint4 ldmatrix(uint address, bool transpose)
{
    uint x, y, z, w;
    if (transpose)
        LDMATRIX(".trans");
    else
        LDMATRIX("");
    return (uint4)(x, y, z, w);
}

slice load_slice(uint stage, uint row, uint column, uint k)
{
    const uint lane = get_local_id(0) % 32;
    slice loaded;
#pragma unroll
    for (uint i = 0; i < DOWN; i++)
        loaded.a[i] = ldmatrix(
            stage + (row + i * 16) * DEPTH + swizzle(lane % 16, k * 2 + lane / 16, A_WIDTH), false);
#pragma unroll
    for (uint j = 0; j < ACROSS; j++) {
        const uint at =
            TRANSPOSE_B
                ? (column + j * 16) * DEPTH +
                      swizzle(lane / 16 * 8 + lane % 8, k * 2 + lane / 8 % 2, B_WIDTH)
                : k * 256 * B_WIDTH + swizzle(lane % 16, column / 8 + j * 2 + lane / 16, B_WIDTH);
        loaded.b[j] = ldmatrix(stage + B_START + at, !TRANSPOSE_B);
    }
    return loaded;
}

__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void
gemm(global const uint4 *a, global const uint4 *b, global sum_bits *c, global const uint4 *packed_a,
     global const uint4 *packed_b)
{
    local uint4 ring[STAGES * STAGE / 16] __attribute__((aligned(128)));
    const uint tile = get_group_id(0), top = TILE_TOP(tile), left = TILE_LEFT(tile);
    const uint warp = get_local_id(0) / 32, row = warp / PARTS_N * PART_M,
               column = warp % PARTS_N * PART_N;
    const uint first = LOCAL_ADDRESS(ring);
    a = PACK_A ? packed_a : a;
    b = PACK_B ? packed_b : b;

#pragma unroll
    for (uint step = 0; step < STAGES; step++)
        fetch(first + step * STAGE, a, b, top, left, step);
    AWAIT_FETCHES(STAGES - 1);
    block sums[DOWN * ACROSS][2] = {0};
    uint stage = first;
    slice next = load_slice(stage, row, column, 0);
#pragma unroll 1
    for (uint step = 0; step < STEPS; step++) {
#pragma unroll
        for (uint k = 1; k <= SLICES; k++) {
            const slice now = next;
            if (k == SLICES) {
                AWAIT_FETCHES(STAGES - 2);
                fetch(stage, a, b, top, left, step + STAGES);
                stage = stage == first + (STAGES - 1) * STAGE ? first : stage + STAGE;
            }
            next = load_slice(stage, row, column, k % SLICES);
#pragma unroll
            for (uint i = 0; i < DOWN * ACROSS; i++) {
                sums[i][0] = mma(now.a[i / ACROSS], now.b[i % ACROSS].lo, sums[i][0]);
                sums[i][1] = mma(now.a[i / ACROSS], now.b[i % ACROSS].hi, sums[i][1]);
            }
        }
    }
#pragma unroll
    for (uint i = 0; i < DOWN * ACROSS * 2; i++)
        store_block(sums[i / 2][i % 2], c, top + row + i / 2 / ACROSS * 16,
                    left + column + i % (ACROSS * 2) * 8,
                    SIZE_M % TILE_M == 0 && SIZE_N % TILE_N == 0);
}
