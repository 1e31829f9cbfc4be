// What -DTYPE=f16, bf16, s8, u8 or f32 means. Matrices hold ELEMENT and are summed as RESULT. BITS
// stores an element on a device that cannot compute with it, and WIDEN turns that into a RESULT.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require

#define f16 1
#define bf16 2
#define s8 3
#define u8 4
#define f32 5

#if TYPE == f16
#define ELEMENT float16_t
#define RESULT float
#define WIDEN(bits) unpackHalf2x16(uint(bits)).x
#elif TYPE == bf16
#extension GL_EXT_bfloat16 : require
#define ELEMENT bfloat16_t
#define RESULT float
#define WIDEN(bits) uintBitsToFloat(uint(bits) << 16)
#elif TYPE == s8
#define ELEMENT int8_t
#define RESULT int
#define WIDEN(bits) bitfieldExtract(int(uint(bits)), 0, 8)
#elif TYPE == u8
#define ELEMENT uint8_t
#define RESULT uint
#define WIDEN(bits) uint(bits)
#else
#define ELEMENT float
#define RESULT float
#define WIDEN(bits) uintBitsToFloat(bits)
#endif

// With -DHALF_SUMS=1, c is f16, and matrices are summed in that.
#if HALF_SUMS
#define SUM float16_t
#define SUM_SIZE 2
#define SUM_BITS uint16_t
#else
#define SUM RESULT
#define SUM_SIZE 4
#define SUM_BITS uint
#endif

#if TYPE <= bf16
#define ELEMENT_SIZE 2
#define BITS uint16_t
#elif TYPE <= u8
#define ELEMENT_SIZE 1
#define BITS uint8_t
#else
#define ELEMENT_SIZE 4
#define BITS uint
#endif
