// Loops that a compiler vectorises, and a checksum of each. On loong64 it needs no C library.

#include <stdint.h>

#ifdef __loongarch__
static void system_call(long number, long first, const void *second, long third) {
  register long a7 __asm__("$a7") = number, a0 __asm__("$a0") = first, a2 __asm__("$a2") = third;
  register const void *a1 __asm__("$a1") = second;
  __asm__ volatile("syscall 0" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2)
                   : "memory", "$t0", "$t1", "$t2", "$t3", "$t4", "$t5", "$t6", "$t7", "$t8");
}
#define write(descriptor, text, size) system_call(64, descriptor, text, size)
int main(void);
void _start(void) { system_call(94, main(), 0, 0); }
#else
#include <unistd.h>
#endif

enum { N = 203 };

static uint64_t next(void) {
  static uint64_t state = 88172645463325252;
  state ^= state << 13, state ^= state >> 7;
  return state ^= state << 17;
}

// The checksum takes each element's least significant byte first, so it is the same in both byte orders.
__attribute__((noinline)) static void report(const void *bytes, int size, int element_size) {
  int flip = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? element_size - 1 : 0;
  uint64_t hash = 0;
  for (int i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i ^ flip]) * 0x100000001b3;
  char line[17];
  for (int i = 0; i < 16; i++) line[i] = "0123456789abcdef"[hash >> 4 * i & 15];
  line[16] = '\n';
  write(1, line, sizeof line);
}

#define MAP(R, expression)                                                                  \
  {                                                                                         \
    static R result[N];                                                                     \
    for (int i = 0; i < N; i++) result[i] = expression;                                     \
    report(result, sizeof result, sizeof(R));                                               \
  }

#define FOLD(R, expression)                                                                 \
  {                                                                                         \
    R sum = 0;                                                                              \
    for (int i = 0; i < N; i++) sum = expression;                                           \
    report(&sum, sizeof sum, sizeof sum);                                                   \
  }

#define INTEGERS(T)                                                                         \
  {                                                                                         \
    static T a[2 * N], b[2 * N];                                                            \
    for (int i = 0; i < 2 * N; i++) a[i] = next(), b[i] = next();                           \
    MAP(T, a[i] * b[i] + a[i + N] - 7)                                                      \
    MAP(T, a[i] > b[i] ? a[i] - b[i] : b[i] - a[i])                                         \
    MAP(T, a[i] / ((b[i] & 63) + 1) + a[i] % 7)                                             \
    MAP(T, a[i] >> (b[i] & 7) ^ (uint64_t)b[i] << 3)                                        \
    MAP(T, a[2 * i] ^ ~b[2 * i + 1])                                                        \
    MAP(T, a[N - i] | b[i])                                                                 \
    MAP(T, __builtin_elementwise_add_sat(a[i], b[i]))                                       \
    MAP(T, ((int64_t)a[i] + b[i] + 1) >> 1)                                                 \
    MAP(T, __builtin_elementwise_bitreverse(a[i]))                                          \
    MAP(T, a[(uint8_t)b[i]])                                                                \
    MAP(uint8_t, a[i] >> 4)                                                                 \
    MAP(int64_t, (int64_t)a[i] * b[i])                                                      \
    MAP(int, __builtin_popcountll(a[i]))                                                    \
    MAP(float, a[i])                                                                        \
    MAP(double, a[i])                                                                       \
    FOLD(int64_t, sum + a[i])                                                               \
    FOLD(T, a[i] > sum ? a[i] : sum)                                                        \
  }

#define FLOATS(T)                                                                           \
  {                                                                                         \
    static T a[N], b[N];                                                                    \
    for (int i = 0; i < N; i++) a[i] = (int16_t)next() / (T)7, b[i] = (uint16_t)next() + 1; \
    MAP(T, a[i] * b[i] - a[i] / b[i])                                                       \
    MAP(T, a[i] < b[i] / 16 ? -a[i] : b[i])                                                 \
    MAP(T, __builtin_elementwise_copysign(__builtin_elementwise_sqrt(b[i]), a[i]))          \
    MAP(int32_t, a[i])                                                                      \
    MAP(int64_t, a[i] * b[i])                                                               \
    MAP(uint32_t, b[i] * 999)                                                               \
    MAP(float, a[i] + 0.1)                                                                  \
  }

int main(void) {
  INTEGERS(int8_t) INTEGERS(uint8_t) INTEGERS(int16_t) INTEGERS(uint16_t)
  INTEGERS(int32_t) INTEGERS(uint32_t) INTEGERS(int64_t) INTEGERS(uint64_t)
  FLOATS(float) FLOATS(double)
  return 0;
}
