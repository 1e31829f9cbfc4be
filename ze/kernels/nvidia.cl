/* NVIDIA's matrix instructions, through inline PTX. Sums are held as their bits, whatever the type.
 */
#include "types.cl"

#define QUOTE_TOKEN(text) #text
#define QUOTE(text) QUOTE_TOKEN(text)
#define PTX_INPUTS "." QUOTE(TYPE) "." QUOTE(TYPE)

/* An instruction always takes 32 bytes along K. */
#if HALF_SUMS
#define PTX_K "k16"
#define PTX_SUM ".f16"
#elif ELEMENT_SIZE == 2
#define PTX_K "k16"
#define PTX_SUM ".f32"
#else
#define PTX_K "k32"
#define PTX_SUM ".s32"
#endif

#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))

#define MMA "mma.sync.aligned.m16n8" PTX_K ".row.col" PTX_SUM PTX_INPUTS PTX_SUM

/* A work-item's share of a block of 16 rows and 8 columns is two pairs of neighbours. */
#if HALF_SUMS
typedef ushort sum_bits;
typedef uint pair;
typedef uint2 block;
#else
typedef uint sum_bits;
typedef uint2 pair;
typedef uint4 block;
#endif

/* A warp adds a product to a block. */
block mma(uint4 a, uint2 b, block sum)
{
#if HALF_SUMS
    uint s0 = sum.x, s1 = sum.y;
    __asm__ volatile(MMA " {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
                     : "+r"(s0), "+r"(s1)
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
    return (block)(s0, s1);
#else
    uint s0 = sum.x, s1 = sum.y, s2 = sum.z, s3 = sum.w;
    __asm__ volatile(MMA " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3)
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
    return (block)(s0, s1, s2, s3);
#endif
}

void store_pair(pair sums, global sum_bits *c, uint row, uint column, bool inside)
{
    global sum_bits *first = c + (size_t)row * SIZE_N + column;
    if (!inside && (row >= SIZE_M || column >= SIZE_N))
        return;
    if (SIZE_N % 2 == 0) {
        *(global pair *)first = sums;
        return;
    }
    const union {
        pair both;
        sum_bits each[2];
    } split = {sums};
    first[0] = split.each[0];
    if (inside || column + 1 < SIZE_N)
        first[1] = split.each[1];
}

/* Stores a warp's block of sums. `inside` promises that it crosses no edge of c. */
void store_block(block sum, global sum_bits *c, uint top, uint left, bool inside)
{
    const uint lane = get_local_id(0) % 32, row = top + lane / 4, column = left + lane % 4 * 2;
    store_pair(sum.lo, c, row, column, inside);
    store_pair(sum.hi, c, row + 8, column, inside);
}
