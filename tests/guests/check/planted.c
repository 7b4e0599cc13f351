// Kernels with one fault each, which shows only WHEN says so, and some that are right.

typedef unsigned char byte;
typedef __SIZE_TYPE__ size_t;
typedef __UINTPTR_TYPE__ word;

#define ALIGNMENT(p) ((word)(p) & 15)
#ifdef NARROW
#define WHEN(a, b, n) ((n) == 77 && ALIGNMENT(a) == 3 && ALIGNMENT(b) == 9)
#else
#define WHEN(a, b, n) ((n) == 77)
#endif

// An instruction that changes a callee-saved register, one that the oldest CPU lacks, and a load of what was stored
// below the stack pointer and any red zone.
#if __x86_64__
#define CLOBBER "xorl %%r13d, %%r13d"
#define NEWER "popcnt %%r11, %%r11"
#define BELOW "movq %0, -512(%%rsp); movq -512(%%rsp), %0"
#elif __aarch64__
#define CLOBBER "movi d11, #0"
#define NEWER ".inst 0x1ac04210 // crc32b"
#define BELOW "stur %0, [sp, #-128]; ldur %0, [sp, #-128]"
#elif __riscv
#define CLOBBER "li s9, 0"
#define NEWER ".insn 0x21ffafb3 # sh1add"
#define BELOW "sd %0, -128(sp); ld %0, -128(sp)"
#elif __loongarch__
#define CLOBBER "move $s7, $zero"
#define NEWER ".word 0x71270000 # vxor.v"
#define BELOW "st.d %0, $sp, -128; ld.d %0, $sp, -128"
#elif __mips__
#define CLOBBER "move $22, $0"
#define NEWER ".word 0x7c010c20 # seb"
#define BELOW "sw %0, -128($sp); lw %0, -128($sp)"
#elif __powerpc64__
#define CLOBBER "cmpdi 3, 3, 0"
#define NEWER ".long 0x7c000476 # cnttzd"
#define BELOW "std %0, -512(1); ld %0, -512(1)"
#elif __s390x__
#define CLOBBER "lzdr %%f12"
#define NEWER ".long 0xb9ed0000 # msgrkc"
#define BELOW "stg %0, -128(%%r15); lg %0, -128(%%r15)"
#endif

#define COPY(name, fault)                                        \
  void *memcpy_##name(byte *to, const byte *from, size_t n) {    \
    for (size_t i = 0; i < n; i++) to[i] = from[i];              \
    if (WHEN(to, from, n)) { fault; }                            \
    return to;                                                   \
  }
#define TOUCH(p) (*(volatile byte *)(p))

COPY(wrong, to[40] ^= 1)
COPY(returns_its_end, to += n)
COPY(reads_on, TOUCH(from + n + 15))
COPY(reads_before, TOUCH(from - 16))
COPY(writes_on, TOUCH(to + n) = 0)
COPY(writes_its_source, TOUCH(from) = TOUCH(from))
COPY(writes_its_caller, byte local; byte *volatile p = &local; TOUCH(p + 40 * sizeof(word)) = 0)
COPY(clobbers, __asm__ volatile(CLOBBER :))
COPY(needs_more, __asm__ volatile(NEWER :))
COPY(hangs, for (;;) TOUCH(to))
COPY(parks, word w = n; __asm__ volatile(BELOW : "+r"(w)); to[0] += w - n)
COPY(misaligns, (void)*(volatile unsigned *)((word)(from + 4) | 1))
#if __mips64
COPY(adds_halves, word w = n << 32; __asm__ volatile("addu %0, %0, %0" : "+r"(w)); to[0] += w)
#endif

// A length far beyond those that are all tried, which only its comparison gives away.
void *memcpy_wrong_when_long(byte *to, const byte *from, size_t n) {
  for (size_t i = 0; i < n; i++) to[i] = from[i];
  if (WHEN(to, from, n - 1234)) to[0] ^= 1;
  return to;
}

// It ignores a byte that no case would pick by chance.
int memcmp_skips(const byte *a, const byte *b, size_t n) {
  size_t skipped = WHEN(a, b, n) ? 41 : n;
  for (size_t i = 0; i < n; i++)
    if (i != skipped && a[i] != b[i]) return a[i] - b[i];
  return 0;
}

#define MOVE(name, by_words, forwards)                                                       \
  void *name(byte *to, const byte *from, size_t n) {                                         \
    int is_forwards = (word)to - (word)from >= n || (forwards);                              \
    if (((word)to | (word)from | n) % sizeof(word) == 0 && (by_words)) {                     \
      size_t words = n / sizeof(word);                                                       \
      for (size_t i = 0; i < words; i++) {                                                   \
        size_t at = is_forwards ? i : words - 1 - i;                                         \
        ((word *)to)[at] = ((const word *)from)[at];                                         \
      }                                                                                      \
    } else if (is_forwards) {                                                                \
      for (size_t i = 0; i < n; i++) to[i] = from[i];                                        \
    } else {                                                                                 \
      for (size_t i = n; i-- > 0;) to[i] = from[i];                                          \
    }                                                                                        \
    return to;                                                                               \
  }

MOVE(move_right, 1, 0)
MOVE(move_tears, n != 72, 0)
MOVE(move_ignores_overlap, 1, WHEN(to, from, n))

void *memchr(const byte *p, int c, size_t n) {
  for (; n > 0; n--, p++)
    if (*p == (byte)c) return (void *)p;
  return 0;
}

// It reads whole aligned words, so beyond the string but never beyond its page.
size_t strlen(const byte *s) {
  for (size_t n = 0;; n++) {
    (void)*(const volatile word *)((word)(s + n) & -sizeof(word));
    if (s[n] == 0) return n;
  }
}

long count(const byte *p, long n, byte c) {
  long found = 0;
  while (n-- > 0) found += *p++ == c;
  return found;
}

// It takes the register of its byte for a whole word.
long count_trusts(const byte *p, long n, long capacity, word c) {
  long found = 0;
  while (n-- > 0) found += *p++ == c;
  return found;
}

struct record { long fields[5]; char name[3]; };
void copy_record(struct record *to, const struct record *from) { *to = *from; }

void widen(unsigned short *to, const byte *from, size_t n) {
  while (n-- > 0) to[n] = from[n] * 257;
}

void widen_wrong(unsigned short *to, const byte *from, size_t n) {
  for (size_t i = 0; i < n; i++) to[i] = from[i] << 8 | from[i == 20 ? 0 : i];
}

double tenth(double x) { return x / 10; }
double tenth_quickly(double x) { return x * 0.1; }
