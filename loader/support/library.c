// What compilers call without being asked, for code that is loaded with no C library and no libgcc.
// It is copied to any address as it is, so every function is a leaf and uses no data.
#include <stddef.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define JOIN(a, b, c) a##b##c
#define NAME(a, b, c) JOIN(a, b, c)

typedef unsigned char byte;
typedef unsigned long __attribute__((may_alias)) word;

// An integer of two words, and libgcc's name for its mode.
#ifdef __LP64__
typedef __int128 signed_wide;
typedef unsigned __int128 wide;
#define WIDE(before, after) NAME(before, ti, after)
#else
typedef long long signed_wide;
typedef unsigned long long wide;
#define WIDE(before, after) NAME(before, di, after)
#endif
enum { WORD_BITS = 8 * sizeof(word), WIDE_BITS = 8 * sizeof(wide) };

// Memory. Where everything is aligned, whole words move, so that no pointer is torn.

INLINE int is_aligned(const void *a, const void *b, size_t n) { return ((word)a | (word)b | n) % sizeof(word) == 0; }

#define MOVE(type) \
    if ((word)to - (word)from >= n) \
        for (size_t i = 0; i < n / sizeof(type); i++) ((type *)to)[i] = ((const type *)from)[i]; \
    else \
        for (size_t i = n / sizeof(type); i--;) ((type *)to)[i] = ((const type *)from)[i];

void *memmove(void *to, const void *from, size_t n) {
    if (is_aligned(to, from, n)) {
        MOVE(word)
    } else {
        MOVE(byte)
    }
    return to;
}

INLINE void *fill(void *to, byte value, size_t n) {
    if (is_aligned(to, to, n)) {
        word pattern = value;
        for (volatile int shift = 8; shift < WORD_BITS; shift *= 2) pattern |= pattern << shift;
        for (size_t i = 0; i < n / sizeof(word); i++) ((word *)to)[i] = pattern;
    } else {
        for (size_t i = 0; i < n; i++) ((byte *)to)[i] = value;
    }
    return to;
}

void *memset(void *to, int value, size_t n) { return fill(to, value, n); }
void bzero(void *to, size_t n) { fill(to, 0, n); }

int memcmp(const void *a, const void *b, size_t n) {
    for (const byte *x = a, *y = b; n--; x++, y++)
        if (*x != *y) return *x - *y;
    return 0;
}

void *memchr(const void *bytes, int value, size_t n) {
    for (const byte *at = bytes; n--; at++)
        if (*at == (byte)value) return (void *)at;
    return 0;
}

size_t strlen(const char *text) {
    size_t n = 0;
    while (text[n]) n++;
    return n;
}

int strcmp(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return (byte)*a - (byte)*b;
}

// Bits.

#define SIGNIFICANT(type, name) \
    INLINE int name(type x) { \
        int bits = 0; \
        for (int step = 4 * sizeof x; step; step /= 2) \
            if (x >> step) x >>= step, bits += step; \
        return bits + (x != 0); \
    }
SIGNIFICANT(word, word_length)

INLINE int length(wide x) { return x >> WORD_BITS ? WORD_BITS + word_length(x >> WORD_BITS) : word_length(x); }

INLINE int ones(wide x) {
    // Volatile, or the compiler would see what this is and call for it.
    volatile int count = 0;
    for (; x; x &= x - 1) count++;
    return count;
}

#define BITS(mode, type) \
    int __clz##mode##2(type x) { return 8 * sizeof x - length(x); } \
    int __ctz##mode##2(type x) { return length((type)(~x & (x - 1))); } \
    int __ffs##mode##2(type x) { return length((type)(x & -x)); } \
    int __clrsb##mode##2(type x) { return 8 * sizeof x - 1 - length((type)(x >> (8 * sizeof x - 1) ? ~x : x)); } \
    int __popcount##mode##2(type x) { return ones(x); } \
    int __parity##mode##2(type x) { return ones(x) & 1; }
BITS(si, uint32_t)
BITS(di, uint64_t)
#ifdef __LP64__
BITS(ti, wide)
#endif

INLINE uint64_t swap(uint64_t x, int size) {
    volatile uint64_t swapped = 0;
    for (; size--; x >>= 8) swapped = swapped << 8 | (byte)x;
    return swapped;
}

int32_t __bswapsi2(int32_t x) { return swap(x, 4); }
int64_t __bswapdi2(int64_t x) { return swap(x, 8); }

// Arithmetic on two words.

INLINE wide left(wide x, int n) {
    word high = x >> WORD_BITS, low = x;
    if (n >= WORD_BITS) return (wide)(low << (n - WORD_BITS)) << WORD_BITS;
    return (wide)(high << n | low >> 1 >> (WORD_BITS - 1 - n)) << WORD_BITS | low << n;
}

INLINE wide right(wide x, int n) {
    word high = x >> WORD_BITS, low = x;
    if (n >= WORD_BITS) return high >> (n - WORD_BITS);
    return (wide)(high >> n) << WORD_BITS | low >> n | high << 1 << (WORD_BITS - 1 - n);
}

INLINE wide magnitude(signed_wide x) { return x < 0 ? -(wide)x : (wide)x; }

INLINE wide divide(wide a, wide b, wide *remainder) {
    // Division by zero does what the port's own instruction does.
    if (b == 0 || (a | b) >> WORD_BITS == 0) {
        volatile word divisor = b;
        *remainder = (word)a % divisor;
        return (word)a / divisor;
    }
    wide rest = 0;
    for (int bit = 0; bit < WIDE_BITS; bit++) {
        int carry = rest >> (WIDE_BITS - 1);
        rest = rest << 1 | a >> (WIDE_BITS - 1);
        a <<= 1;
        if (carry || rest >= b) rest -= b, a |= 1;
    }
    *remainder = rest;
    return a;
}

INLINE signed_wide divide_signed(signed_wide a, signed_wide b, signed_wide *remainder) {
    wide rest, quotient = divide(magnitude(a), magnitude(b), &rest);
    *remainder = a < 0 ? -rest : rest;
    return (a < 0) != (b < 0) ? -quotient : quotient;
}

#define DIVISION(sign, type, function) \
    type WIDE(__##sign##div, 3)(type a, type b) { return function(a, b, &a); } \
    type WIDE(__##sign##mod, 3)(type a, type b) { return function(a, b, &a), a; } \
    type WIDE(__##sign##divmod, 4)(type a, type b, type *remainder) { \
        type quotient = function(a, b, &a); \
        if (remainder) *remainder = a; \
        return quotient; \
    }
DIVISION(, signed_wide, divide_signed)
DIVISION(u, wide, divide)

wide WIDE(__ashl, 3)(wide x, int n) { return left(x, n); }
wide WIDE(__lshr, 3)(wide x, int n) { return right(x, n); }
signed_wide WIDE(__ashr, 3)(signed_wide x, int n) { return x < 0 ? ~right(~x, n) : right(x, n); }
wide WIDE(__mul, 3)(wide a, wide b) { return a * b; }
wide WIDE(__neg, 2)(wide x) { return -x; }
long WIDE(__cmp, 2)(signed_wide a, signed_wide b) { return (a >= b) + (a > b); }
long WIDE(__ucmp, 2)(wide a, wide b) { return (a >= b) + (a > b); }

signed_wide WIDE(__mulo, 4)(signed_wide a, signed_wide b, int *overflow) {
    wide rest, largest = ((wide)-1 >> 1) + ((a < 0) != (b < 0));
    *overflow = a != 0 && magnitude(b) > divide(largest, magnitude(a), &rest);
    return (wide)a * (wide)b;
}

// Conversions, for a format with `fraction` and `exponent` bits. They round to nearest, and saturate.

INLINE uint64_t to_float(wide x, int negative, int fraction, int exponent) {
    if (x == 0) return 0;
    int bits = length(x);
    wide top = left(x, WIDE_BITS - bits), dropped = top << (fraction + 1), half = (wide)1 << (WIDE_BITS - 1);
    uint64_t significand = top >> (WIDE_BITS - 1 - fraction);
    significand += dropped > half || (dropped == half && significand % 2);
    uint64_t biased = bits - 3 + (1 << (exponent - 1));
    return (uint64_t)negative << (fraction + exponent) | ((biased << fraction) + significand);
}

INLINE wide from_float(uint64_t bits, int is_signed, int fraction, int exponent) {
    int negative = bits >> (fraction + exponent), power = bits >> fraction & ((1 << exponent) - 1);
    power -= (1 << (exponent - 1)) - 1;
    if (power < 0 || (negative && !is_signed)) return 0;
    if (power >= WIDE_BITS - is_signed) return is_signed ? ((wide)-1 >> 1) + negative : (wide)-1;
    wide top = (wide)1 << (WIDE_BITS - 1) | (wide)bits << (WIDE_BITS - 1 - fraction);
    wide value = right(top, WIDE_BITS - 1 - power);
    return negative ? -value : value;
}

#define CONVERSIONS(mode, type, bits, ...) \
    typedef union { \
        bits raw; \
        type value; \
    } mode; \
    type WIDE(__float, mode)(signed_wide x) { return (mode){to_float(magnitude(x), x < 0, __VA_ARGS__)}.value; } \
    type WIDE(__floatun, mode)(wide x) { return (mode){to_float(x, 0, __VA_ARGS__)}.value; } \
    signed_wide WIDE(__fix##mode, )(type x) { return from_float((mode){.value = x}.raw, 1, __VA_ARGS__); } \
    wide WIDE(__fixuns##mode, )(type x) { return from_float((mode){.value = x}.raw, 0, __VA_ARGS__); }
CONVERSIONS(sf, float, uint32_t, 23, 8)
CONVERSIONS(df, double, uint64_t, 52, 11)

// Compilers inline these, and call them only to have errno set.
double sqrt(double x) { return __builtin_sqrt(x); }
float sqrtf(float x) { return __builtin_sqrtf(x); }

// The loader drops the memory order from these names.
#ifdef __aarch64__
#define UPDATE(name, size, type, builtin, change) \
    type __aarch64_##name##size(type value, type *at) { return __atomic_##builtin(at, change value, __ATOMIC_SEQ_CST); }
#define SWAP(size, type) \
    type __aarch64_cas##size(type expected, type value, type *at) { \
        __atomic_compare_exchange_n(at, &expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
        return expected; \
    }
#define ATOMICS(size, type) \
    SWAP(size, type) \
    UPDATE(swp, size, type, exchange_n, ) \
    UPDATE(ldadd, size, type, fetch_add, ) \
    UPDATE(ldclr, size, type, fetch_and, ~) \
    UPDATE(ldeor, size, type, fetch_xor, ) \
    UPDATE(ldset, size, type, fetch_or, )
ATOMICS(1, uint8_t)
ATOMICS(2, uint16_t)
ATOMICS(4, uint32_t)
ATOMICS(8, uint64_t)
SWAP(16, wide)
#endif
