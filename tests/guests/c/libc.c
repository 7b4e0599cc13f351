/* glibc's own arithmetic and strings, and the state that a signal or a longjmp must carry. */
#include "check.h"
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>

static jmp_buf home;

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static __attribute__((noinline)) void dive(int depth) {
    if (depth == 0)
        longjmp(home, 42);
    if (depth > 0)
        dive(depth - 1);
    puts("unreachable");
}

static void disturb(int signal) { fesetround(signal ? FE_DOWNWARD : FE_UPWARD); }

int main(int argc, char **argv) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    volatile double one = 1, three = 3, zero = 0;
    volatile long double wide = 2;
    for (int i = 0; i < 4; i++) {
        fesetround(modes[i]);
        feclearexcept(FE_ALL_EXCEPT);
        volatile double third = -one / three;
        printf("%a %a inexact %d\n", third, (double)(float)third, fetestexcept(FE_INEXACT) != 0);
    }
    signal(SIGUSR1, disturb);
    raise(SIGUSR1);
    CHECK(!ALL || fegetround() == FE_TOWARDZERO);
    fesetround(FE_TONEAREST);
    volatile double infinity = one / zero;
    printf("%f by zero %d\n", infinity, fetestexcept(FE_DIVBYZERO) != 0);
    printf("%a %a %a %a\n", sin(three), exp(three), pow(three, 0.3), fma(three, 0.1, -0.3));
    printf("%.30Lg %La %La\n", sqrtl(wide), logl(wide), strtold("1e-310", NULL) / 3);

    int numbers[1000], sum = 0;
    for (int i = 0; i < 1000; i++)
        numbers[i] = rand() % 10000;
    qsort(numbers, 1000, sizeof *numbers, by_value);
    for (int i = 0; i < 1000; i++)
        sum += numbers[i] ^ i;
    char *text = NULL;
    for (size_t size = 100; size < 3000000; size *= 8) {
        text = realloc(text, size);
        CHECK(size == 100 || strlen(text) == size / 8 - 1);
        memset(text, 'a', size - 1);
        text[size - 1] = 0;
    }
    int jumped = setjmp(home);
    if (!jumped)
        dive(100);
    printf("%d %zu %d\n", sum, strlen(text), jumped);
}
