// Reaches every function that the loader supplies. Linked with libgcc and glibc instead, it must give the same.
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
void *memchr(const void *, int, size_t), bzero(void *, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *);
size_t strlen(const char *);
int __clzdi2(uint64_t), __ctzdi2(uint64_t), __ffsdi2(uint64_t), __clrsbdi2(uint64_t), __popcountdi2(uint64_t);
int __paritydi2(uint64_t);
int64_t __bswapdi2(int64_t), __ashldi3(int64_t, int), __ashrdi3(int64_t, int), __lshrdi3(int64_t, int);

#define MIX(value) (hash = hash * 0x9e3779b97f4a7c15 + (value))
#define BITS(type, value) ((union { __typeof__(value) from; type to; }){value}.to)
#define SIGN(x) (((x) > 0) - ((x) < 0))

uint64_t memory(uint8_t *a, uint8_t *b, size_t n, uint8_t c) {
    uint64_t hash = strlen((char *)a);
    const uint8_t *found = memchr(a, c, n);
    MIX(found ? found - a : -1), MIX(SIGN(memcmp(a, b, n))), MIX(SIGN(strcmp((char *)a, (char *)b)));
    memmove(a + (c & 8), a + (c & 17), n), memcpy(b + n, a, n), memset(a + n, c, c), bzero(b, n / 2);
    return hash;
}

// These need helpers on a 32-bit port.
uint64_t narrow(uint64_t a, uint64_t b) {
    uint64_t hash = 0;
    if (a) MIX(__clzdi2(a)), MIX(__ctzdi2(a));
    MIX(__ffsdi2(a)), MIX(__clrsbdi2(a)), MIX(__popcountdi2(a)), MIX(__paritydi2(a)), MIX(__bswapdi2(a));
    if (b && ~b) MIX(a / b), MIX(a % (b | 1)), MIX((int64_t)a / (int64_t)b), MIX((int64_t)b % (int64_t)(a << 2 | 2));
    MIX(BITS(uint64_t, (double)a)), MIX(BITS(uint64_t, (double)(int64_t)b));
    MIX(BITS(uint32_t, (float)b)), MIX(BITS(uint32_t, (float)(int64_t)a));
    volatile double d = a >> 1, e = (int64_t)b / 4;
    volatile float f = a >> 1, g = (int64_t)b / 4;
    MIX((uint64_t)(d * 1.5)), MIX((int64_t)(e * 0.75)), MIX((uint64_t)(f * 1.5f)), MIX((int64_t)(g * 0.75f));
#ifdef __LP64__
    MIX(a << b % 64), MIX(a >> b % 64), MIX((int64_t)a >> b % 64);
#else
    MIX(__ashldi3(a, b % 64)), MIX(__lshrdi3(a, b % 64)), MIX(__ashrdi3(a, b % 64));
#endif
    return hash;
}

#ifdef __LP64__
typedef unsigned __int128 u128;
typedef __int128 i128;
i128 __ashlti3(i128, int), __ashrti3(i128, int), __lshrti3(i128, int), __multi3(i128, i128);
#define WIDE(value) (MIX((uint64_t)(value)), MIX((uint64_t)((value) >> 64)))

uint64_t wide(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    uint64_t hash = 0;
    u128 x = (u128)a << 64 | b, y = (u128)c << 64 | d;
    if (y && ~y) WIDE(x / y), WIDE(x % (y | 1)), WIDE((i128)x / (i128)y), WIDE((i128)y % (i128)(x << 2 | 2));
    WIDE(__ashlti3(x, d % 128)), WIDE(__ashrti3(x, d % 128)), WIDE(__lshrti3(x, d % 128)), WIDE(__multi3(x, y));
    MIX(BITS(uint64_t, (double)x)), MIX(BITS(uint64_t, (double)(i128)y));
    MIX(BITS(uint32_t, (float)y)), MIX(BITS(uint32_t, (float)(i128)x));
    volatile double e = x >> 1, f = (i128)y / 4;
    volatile float g = x >> 2, h = (i128)y / 4;
    WIDE((u128)(e * 1.5)), WIDE((i128)(f * 0.75)), WIDE((u128)(g * 1.5f)), WIDE((i128)(h * 0.75f));
    return hash;
}
#endif

// On arm64, gcc calls out for these.
uint32_t atomics(uint32_t a, uint32_t b) {
    static uint32_t cell;
    uint32_t hash = 0, expected = a & 1;
    __atomic_store_n(&cell, a, __ATOMIC_RELAXED);
    MIX(__atomic_compare_exchange_n(&cell, &expected, b, 0, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)), MIX(expected);
    MIX(__atomic_fetch_add(&cell, b, __ATOMIC_ACQ_REL)), MIX(__atomic_fetch_and(&cell, ~a, __ATOMIC_RELEASE));
    MIX(__atomic_fetch_or(&cell, a >> 3, __ATOMIC_RELAXED)), MIX(__atomic_fetch_xor(&cell, b, __ATOMIC_SEQ_CST));
    return MIX(__atomic_exchange_n(&cell, 0, __ATOMIC_SEQ_CST));
}

int main(void) { return 0; }
