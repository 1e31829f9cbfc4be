/* c = a * b with DPAS, for Intel GPUs that have matrix engines.
 *
 * `pack` rewrites both inputs as the blocks that the instruction takes, with zeros beyond the
 * edges, so that `gemm` needs only one block read for each. A sub-group sums DOWN by ACROSS blocks.
 */
#include "dpas.cl"

#define PER_WORD (4 / ELEMENT_SIZE)
#define STEPS DIVIDE_UP(SIZE_K, 8 * PER_WORD)
#define A_STRIPS (DIVIDE_UP(SIZE_M, 8 * DOWN) * DOWN)
#define B_STRIPS (DIVIDE_UP(SIZE_N, SUBGROUP * ACROSS) * ACROSS)
#define PARTS_N 4
#define PARTS_M (GROUP / SUBGROUP / PARTS_N)

/* The word at `position` along K, in a line whose elements are `stride` apart. */
uint gather(global const element *line, size_t stride, size_t position)
{
    uint word = 0;
    for (uint i = 0; i < PER_WORD; i++) {
        const size_t k = position * PER_WORD + i;
        if (k < SIZE_K)
            word |= BITS_OF(line[k * stride]) << (8 * ELEMENT_SIZE * i);
    }
    return word;
}

__attribute__((reqd_work_group_size(128, 1, 1))) kernel void
pack(global const element *a, global const element *b, global uint *packed_a, global uint *packed_b)
{
    const size_t i = get_global_id(0);
    if (i < (size_t)A_STRIPS * STEPS * A_WORDS) {
        const size_t row = i / A_WORDS / STEPS * 8 + i / 8 % 8;
        packed_a[i] =
            row < SIZE_M ? gather(a + row * SIZE_K, 1, i / A_WORDS % STEPS * 8 + i % 8) : 0;
    }
    if (i < (size_t)B_STRIPS * STEPS * B_WORDS) {
        const size_t column = i / B_WORDS / STEPS * SUBGROUP + i % SUBGROUP;
        packed_b[i] = column < SIZE_N ? gather(b + column, SIZE_N, i / SUBGROUP % (STEPS * 8)) : 0;
    }
}

void store(SUM_BLOCK sum, global output *c, size_t top, size_t column)
{
    SUM rows[8];
    vstore8(sum, 0, rows);
#pragma unroll
    for (uint i = 0; i < 8; i++)
        if (top + i < SIZE_M && column < SIZE_N)
            STORE_ONE(rows[i], c + (top + i) * SIZE_N + column);
}

__attribute__((reqd_work_group_size(GROUP, 1, 1), intel_reqd_sub_group_size(SUBGROUP))) kernel void
gemm(global const uint *a, global const uint *b, global output *c)
{
    const size_t a_strip = (get_group_id(1) * PARTS_M + get_sub_group_id() / PARTS_N) * DOWN;
    const size_t b_strip = (get_group_id(0) * PARTS_N + get_sub_group_id() % PARTS_N) * ACROSS;
    if (a_strip >= A_STRIPS || b_strip >= B_STRIPS)
        return;

    SUM_BLOCK sums[DOWN * ACROSS] = {0};
    for (uint step = 0; step < STEPS; step++) {
        B_BLOCK b_blocks[ACROSS];
#pragma unroll
        for (uint j = 0; j < ACROSS; j++)
            b_blocks[j] = READ_B(b + ((b_strip + j) * STEPS + step) * B_WORDS);
#pragma unroll
        for (uint i = 0; i < DOWN; i++) {
            const A_BLOCK a_block = READ_A(a + ((a_strip + i) * STEPS + step) * A_WORDS);
#pragma unroll
            for (uint j = 0; j < ACROSS; j++)
                sums[i * ACROSS + j] = DPAS_NAME(a_block, b_blocks[j], sums[i * ACROSS + j]);
        }
    }
#pragma unroll
    for (uint i = 0; i < DOWN * ACROSS; i++)
        store(sums[i], c, (a_strip + i / ACROSS) * 8,
              (b_strip + i % ACROSS) * SUBGROUP + get_sub_group_local_id());
}
