/* c = a * b with wgmma and the tensor copy engine, for NVIDIA's compute capability 9.0.
 *
 * One group stays on each multiprocessor and takes tile after tile of c. Its first work-item keeps
 * a ring of input tiles on their way, across the ends of the tiles of c too. Each stage of the ring
 * has two barriers: `full` ends when its bytes have arrived, `empty` when every warp has read them.
 */
#include "wgmma.cl"

#include "gemm-layout.inc"

/* Two warpgroups, and a tile of a that is one swizzled row of bytes deep. */
#define GROUP 256
#define TILE_M 128
#define DEPTH 128
#define TILE_K (DEPTH / ELEMENT_SIZE)
#define STEPS DIVIDE_UP(SIZE_K, TILE_K)
#define B_START (TILE_M * DEPTH)
#define PANEL (TILE_K * 128)
#define STAGE ((TILE_M + TILE_N) * DEPTH)
#define FULL(stage) (ring + STAGES * STAGE + (stage)*8)
#define EMPTY(stage) (FULL(stage) + STAGES * 8)
#define MAP_BYTES 128
#define WARPS (TILE_M / 16)

typedef struct {
    uint stage, parity;
} position;

/* The next step to fetch. */
typedef struct {
    uint tile, step, top, left;
    position at;
} cursor;

INLINE position after(position at)
{
    return at.stage == STAGES - 1 ? (position){0, at.parity ^ 1}
                                  : (position){at.stage + 1, at.parity};
}

#define SET_MAP(field, operands, value)                                                            \
    __asm__ volatile("tensormap.replace.tile." field ".shared::cta.b1024." operands ";"            \
                     :                                                                             \
                     : "r"(draft), value)

/* A matrix of chunks as bytes, to be fetched in swizzled boxes with zeros beyond the edges. */
INLINE void fill_map(uint draft, global const uint4 *matrix, uint rows, uint chunks, uint box_rows)
{
    SET_MAP("global_address", "b64 [%0], %1", "l"(matrix));
    SET_MAP("rank", "b32 [%0], %1", "n"(1));
    SET_MAP("global_dim", "b32 [%0], 0, %1", "r"(chunks * 16));
    SET_MAP("global_dim", "b32 [%0], 1, %1", "r"(rows));
    SET_MAP("global_stride", "b64 [%0], 0, %1", "l"(chunks * 16ul));
    SET_MAP("box_dim", "b32 [%0], 0, %1", "n"(DEPTH));
    SET_MAP("box_dim", "b32 [%0], 1, %1", "r"(box_rows));
    SET_MAP("element_stride", "b32 [%0], 0, %1", "n"(1));
    SET_MAP("element_stride", "b32 [%0], 1, %1", "n"(1));
    SET_MAP("elemtype", "b32 [%0], %1", "n"(0));
    SET_MAP("interleave_layout", "b32 [%0], %1", "n"(0));
    SET_MAP("fill_mode", "b32 [%0], %1", "n"(0));
    SET_MAP("swizzle_mode", "b32 [%0], %1", "n"(3));
}

/* A warp describes a matrix to the copy engine, since OpenCL has no host call for this. */
INLINE void make_map(global uchar *map, uint draft, global const uint4 *matrix, uint rows,
                     uint chunks, uint box_rows)
{
    const uint lane = get_local_id(0) % 32;
    __asm__ volatile("st.shared.b32 [%0], 0; bar.warp.sync -1;" : : "r"(draft + lane * 4));
    if (lane == 0)
        fill_map(draft, matrix, rows, chunks, box_rows);
    __asm__ volatile("bar.warp.sync -1; tensormap.cp_fenceproxy.global.shared::cta"
                     ".tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
                     :
                     : "l"(map), "r"(draft)
                     : "memory");
}

INLINE void await(uint barrier, uint parity)
{
    __asm__ volatile("{ .reg .pred done; again:\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                     :
                     : "r"(barrier), "r"(parity));
}

INLINE void copy_box(uint to, global const uchar *map, uint byte, uint row, uint barrier)
{
    __asm__ volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];"
                     :
                     : "r"(to), "l"(map), "r"(byte), "r"(row), "r"(barrier));
}

INLINE void fetch(cursor *next, uint ring, global const uchar *maps)
{
    if (next->tile >= TILES)
        return;
    const uint stage = ring + next->at.stage * STAGE, full = FULL(next->at.stage);
    await(EMPTY(next->at.stage), next->at.parity ^ 1);
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :
                     : "r"(full), "n"(STAGE));
    copy_box(stage, maps, next->step * DEPTH, next->top, full);
    if (TRANSPOSE_B)
        copy_box(stage + B_START, maps + MAP_BYTES, next->step * DEPTH, next->left, full);
#pragma unroll
    for (uint i = 0; i < (TRANSPOSE_B ? 0 : TILE_N / 64); i++)
        copy_box(stage + B_START + i * PANEL, maps + MAP_BYTES, next->left * 2 + i * 128,
                 next->step * TILE_K, full);
    next->at = after(next->at);
    if (++next->step == STEPS) {
        const uint tile = next->tile + get_num_groups(0);
        *next = (cursor){tile, 0, TILE_TOP(tile), TILE_LEFT(tile), next->at};
    }
}

INLINE void set_up(uint ring, global uchar *maps, global const uint4 *a, global const uint4 *b)
{
    const uint warp = get_local_id(0) / 32, lane = get_local_id(0) % 32;
    if (warp == 0)
        make_map(maps, ring, a, SIZE_M, A_CHUNKS, TILE_M);
    if (warp == 1)
        make_map(maps + MAP_BYTES, ring + MAP_BYTES, b, B_ROWS, B_CHUNKS,
                 TRANSPOSE_B ? TILE_N : TILE_K);
    if (warp == 2 && lane < STAGES)
        __asm__ volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], %2;"
            :
            : "r"(FULL(lane)), "r"(EMPTY(lane)), "n"(WARPS));
    __asm__ volatile("fence.proxy.async.shared::cta;" : : : "memory");
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        __asm__ volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"
                         "fence.proxy.tensormap::generic.acquire.gpu [%1], 128;"
                         :
                         : "l"(maps), "l"(maps + MAP_BYTES));
}

INLINE void multiply(uint stage, uint warpgroup, bool accumulate)
{
    const ulong a = describe(stage + warpgroup * 64 * DEPTH, 16);
    const ulong b = describe(stage + B_START, TRANSPOSE_B ? 16 : PANEL);
    begin_products();
#pragma unroll
    for (uint k = 0; k < DEPTH / 32; k++)
        wgmma(a + k * 32 / 16, b + k * (TRANSPOSE_B ? 32 : 16 * 128) / 16, accumulate || k > 0);
    end_products();
}

INLINE void release(uint stage, cursor *next, uint ring, global const uchar *maps)
{
    if (get_local_id(0) % 32 == 0)
        __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(EMPTY(stage)));
    if (get_local_id(0) == 0)
        fetch(next, ring, maps);
}

__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void
gemm(global const uint4 *a, global const uint4 *b, global sum_bits *c, global const uint4 *packed_a,
     global const uint4 *packed_b, global uchar *maps)
{
    DECLARE_SUMS();
    local uint4 memory[STAGES * (STAGE + 16) / 16] __attribute__((aligned(1024)));
    const uint ring = LOCAL_ADDRESS(memory);
    uint warp = get_local_id(0) / 32;
    /* This tells the assembler that a whole warp has one value. */
    __asm__("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(warp));
    const uint first = get_group_id(0);
    maps += first * 2 * MAP_BYTES;
    set_up(ring, maps, PACK_A ? packed_a : a, PACK_B ? packed_b : b);

    cursor next = {first, 0, TILE_TOP(first), TILE_LEFT(first), {0, 0}};
    if (get_local_id(0) == 0)
        for (uint i = 0; i < STAGES; i++)
            fetch(&next, ring, maps);

    position at = {0, 0};
    for (uint tile = first; tile < TILES; tile += get_num_groups(0)) {
        uint previous = 0;
#pragma unroll 1
        for (uint step = 0; step < STEPS; step++) {
            await(FULL(at.stage), at.parity);
            multiply(ring + at.stage * STAGE, warp / 4, step > 0);
            if (step > 0)
                release(previous, &next, ring, maps);
            previous = at.stage;
            at = after(at);
        }
        await_products();
        release(previous, &next, ring, maps);
        const uint top = TILE_TOP(tile) + warp * 16, left = TILE_LEFT(tile);
        if ((SIZE_M % TILE_M == 0 || top + 16 <= SIZE_M) &&
            (SIZE_N % TILE_N == 0 || left + TILE_N <= SIZE_N))
            store_sums(c, top, left, true);
        else
            store_sums(c, top, left, false);
    }
}
