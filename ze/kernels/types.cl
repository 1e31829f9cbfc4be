/* What -DTYPE=f16, bf16, s8, u8 or f32 means. Matrices are stored as `element` and summed as
 * RESULT. */
#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define CODE_f16 1
#define CODE_bf16 2
#define CODE_s8 3
#define CODE_u8 4
#define CODE_f32 5
#define TYPE_CODE JOIN(CODE_, TYPE)

/* WIDEN(n, p) loads the n elements at p as a vector of RESULT, and WIDEN_ONE(p) only one. */
#if TYPE_CODE == CODE_f16
typedef ushort element;
#define RESULT float
#define WIDEN(n, p) JOIN(vload_half, n)(0, (global const half *)(p))
#define WIDEN_ONE(p) vload_half(0, (global const half *)(p))
#elif TYPE_CODE == CODE_bf16
typedef ushort element;
#define RESULT float
#define WIDEN(n, p) JOIN(as_float, n)(JOIN(convert_uint, n)(JOIN(vload, n)(0, p)) << 16)
#define WIDEN_ONE(p) as_float((uint)(p)[0] << 16)
#else
#if TYPE_CODE == CODE_f32
typedef float element;
#define RESULT float
#elif TYPE_CODE == CODE_s8
typedef char element;
#define RESULT int
#else
typedef uchar element;
#define RESULT uint
#endif
#define WIDEN(n, p) JOIN(JOIN(convert_, RESULT), n)(JOIN(vload, n)(0, p))
#define WIDEN_ONE(p) (RESULT)(p)[0]
#endif

/* With -DHALF_SUMS=1, c is f16. A kernel that cannot sum in it rounds as STORE_ONE stores. */
#if HALF_SUMS
typedef half output;
#define STORE(n, sums, p) JOIN(vstore_half, n)(sums, 0, p)
#define STORE_ONE(sum, p) vstore_half(sum, 0, p)
#else
typedef RESULT output;
#define STORE(n, sums, p) JOIN(vstore, n)(sums, 0, p)
#define STORE_ONE(sum, p) (*(p) = (sum))
#endif

#define ELEMENT_SIZE (TYPE_CODE <= CODE_bf16 ? 2 : TYPE_CODE <= CODE_u8 ? 1 : 4)
#define BITS_OF(element) ((uint)(element) & ((1 << 8 * ELEMENT_SIZE) - 1))
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
