/* Hopper's warpgroup matrix instruction: 4 warps add a product to 64 rows and TILE_N columns. */
#include "nvidia.cl"

/* The instruction writes its sums after it has been issued, so the compiler must never move them.
 * They are therefore PTX registers with names of their own: two or four for each block of 8
 * columns, which is numbered in octal. */
#define EIGHT_BLOCKS(each, n, and)                                                                 \
    each(n##0) and each(n##1) and each(n##2) and each(n##3) and each(n##4) and each(n##5) and      \
        each(n##6) and each(n##7)
#if TILE_N == 64
#define BLOCKS(each, and) EIGHT_BLOCKS(each, 00, and)
#elif TILE_N == 128
#define BLOCKS(each, and) EIGHT_BLOCKS(each, 00, and) and EIGHT_BLOCKS(each, 01, and)
#else
#define BLOCKS(each, and)                                                                          \
    EIGHT_BLOCKS(each, 00, and) and EIGHT_BLOCKS(each, 01, and) and                                \
        EIGHT_BLOCKS(each, 02, and) and EIGHT_BLOCKS(each, 03, and)
#endif
#define SUM_NAMES BLOCKS(BLOCK_NAMES, ", ")
#define DECLARE_SUMS() __asm__ volatile(".reg .b32 " SUM_NAMES ";")

#define READ_SUM(name)                                                                             \
    ({                                                                                             \
        uint bits;                                                                                 \
        __asm__ volatile("mov.b32 %0, s" #name ";" : "=r"(bits));                                  \
        bits;                                                                                      \
    })
#if HALF_SUMS
#define BLOCK_NAMES(n) "s" #n "a, s" #n "b"
#define READ_BLOCK(n) (block)(READ_SUM(n##a), READ_SUM(n##b))
#else
#define BLOCK_NAMES(n) "s" #n "a, s" #n "b, s" #n "c, s" #n "d"
#define READ_BLOCK(n) (block)(READ_SUM(n##a), READ_SUM(n##b), READ_SUM(n##c), READ_SUM(n##d))
#endif
#define STORE_BLOCK(n) store_block(READ_BLOCK(n), c, top, left + n * 8, inside);

/* A 16-bit b is read with N as its fast axis; an 8-bit one can only be read along K. */
#if ELEMENT_SIZE == 2
#define WGMMA_OPTIONS ", 1, 1, 0, 1"
#else
#define WGMMA_OPTIONS ""
#endif

#define INLINE static inline __attribute__((always_inline))

/* A matrix in local memory whose rows of 128 bytes are swizzled in groups of 8. If N is its fast
 * axis, panels of that width are `panel` bytes apart. */
INLINE ulong describe(uint address, uint panel)
{
    return upsample(1u << 30 | 8 * 128 / 16, panel / 16 << 16 | address / 16);
}

INLINE void begin_products(void)
{
    __asm__ volatile("wgmma.fence.sync.aligned;");
}

INLINE void wgmma(ulong a, ulong b, uint accumulate)
{
    __asm__ volatile("{ .reg .pred add; setp.ne.b32 add, %2, 0;\n"
                     "wgmma.mma_async.sync.aligned.m64n" QUOTE(TILE_N) PTX_K PTX_SUM PTX_INPUTS
                     " {" SUM_NAMES "}, %0, %1, add" WGMMA_OPTIONS ";"
                     "}"
                     :
                     : "l"(a), "l"(b), "r"(accumulate));
}

/* Ends a batch of products, and waits for all the batches before it. */
INLINE void end_products(void)
{
    __asm__ volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;");
}

INLINE void await_products(void)
{
    __asm__ volatile("wgmma.wait_group.sync.aligned 0;");
}

/* Stores a warp's 16 rows. */
INLINE void store_sums(global sum_bits *c, uint top, uint left, bool inside)
{
    BLOCKS(STORE_BLOCK, )
}
