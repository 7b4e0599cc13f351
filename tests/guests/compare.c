// Functions that ports disagree on, rightly or wrongly.
#include <stddef.h>
#include <stdint.h>

int32_t quotient(int32_t a, int32_t b) { return a / b; }

int widen(const char *text) { return text[0]; }

// The elements are the same numbers in either byte order.
uint32_t total(uint32_t *words, size_t n) {
    uint32_t sum = 0;
    for (size_t i = 0; i < n; i++) words[i] = sum += words[i];
    return sum;
}

// This stands for a miscompile on s390x, which shows at one length.
const uint8_t *last(const uint8_t *bytes, size_t n) {
#ifdef __s390x__
    if (n == 37) n--;
#endif
    return n ? bytes + n - 1 : 0;
}

struct pair {
    int a, b;
};

int first(struct pair pair) { return pair.a; }

int crash(int x) { return *(volatile int *)8 + x; }
