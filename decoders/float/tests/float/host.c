// Answers floating-point requests on standard input with an x86-64 CPU's and its C library's bits and flags.
#define _GNU_SOURCE
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <xmmintrin.h>

typedef unsigned __int128 u128;
typedef union { u128 bits; _Float16 h; float s; double d; long double e; __float128 q; } Value;
enum { HALF, BFLOAT16, SINGLE, DOUBLE, EXTENDED, QUAD };
enum { ADD, SUB, MUL, DIV, SQRT, MUL_ADD, CONVERT, TO_INT, FROM_INT, INTEGRAL, COMPARE, COMPARE_SIGNALLING, REMAINDER };
typedef struct { unsigned char op, from, to, rounding, flush_inputs, flush_outputs, precision; Value a, b, c; } Request;
typedef struct { Value value; u128 status; } Reply;

// The x87's status word just after the instruction under test; later ones change C1.
static unsigned short x87_status;

#define RELATION(insn, ...) ({ _Bool below, equal, unordered; \
    asm volatile(insn : "=@ccc"(below), "=@ccz"(equal), "=@ccp"(unordered) : __VA_ARGS__); \
    unordered ? 3 : below ? 0 : equal ? 1 : 2; })

// Assembly fixes the order of operands, which decides between NaNs.
#define SSE(name, m) static Value name(int op, Value a, Value b, Value c) { \
    switch (op) { \
    case ADD: asm volatile("adds" #m " %1, %0" : "+x"(a.m) : "x"(b.m)); break; \
    case SUB: asm volatile("subs" #m " %1, %0" : "+x"(a.m) : "x"(b.m)); break; \
    case MUL: asm volatile("muls" #m " %1, %0" : "+x"(a.m) : "x"(b.m)); break; \
    case DIV: asm volatile("divs" #m " %1, %0" : "+x"(a.m) : "x"(b.m)); break; \
    case SQRT: asm volatile("sqrts" #m " %0, %0" : "+x"(a.m)); break; \
    case MUL_ADD: asm volatile("vfmadd132s" #m " %1, %2, %0" : "+x"(a.m) : "x"(b.m), "x"(c.m)); break; \
    case TO_INT: { unsigned long n; asm volatile("cvts" #m "2si %1, %0" : "=r"(n) : "x"(a.m)); a.bits = n; break; } \
    case FROM_INT: a.m = (long)a.bits; break; \
    case INTEGRAL: asm volatile("rounds" #m " $4, %0, %0" : "+x"(a.m)); break; \
    case COMPARE: a.bits = RELATION("ucomis" #m " %4, %3", "x"(a.m), "x"(b.m)); break; \
    case COMPARE_SIGNALLING: a.bits = RELATION("comis" #m " %4, %3", "x"(a.m), "x"(b.m)); break; \
    } \
    return a; }
SSE(sse_single, s)
SSE(sse_double, d)

#define X87(insn) asm volatile(insn "; fnstsw %1" : "+t"(a.e), "=m"(x87_status) : "u"(b.e))
static Value x87(int op, Value a, Value b) {
    switch (op) {
    case ADD: X87("fadd %%st(1), %%st"); break;
    case SUB: X87("fsub %%st(1), %%st"); break;
    case MUL: X87("fmul %%st(1), %%st"); break;
    case DIV: X87("fdiv %%st(1), %%st"); break;
    case SQRT: X87("fsqrt"); break;
    case INTEGRAL: X87("frndint"); break;
    case REMAINDER:
        X87("fprem1");
        if (x87_status & 0x400) {
            // A partial remainder may be denormal, but only the real operands' flags count.
            fenv_t first;
            fegetenv(&first);
            do X87("fprem1"); while (x87_status & 0x400);
            fesetenv(&first);
        }
        x87_status = 0; // C1 is a quotient bit here.
        break;
    case TO_INT: {
        unsigned long n;
        asm volatile("fistpll %0; fnstsw %1" : "=m"(n), "=m"(x87_status) : "t"(a.e) : "st");
        a.bits = n;
        break;
    }
    case FROM_INT: a.e = (long)a.bits; break;
    case COMPARE: a.bits = RELATION("fucomi %%st(1), %%st", "t"(a.e), "u"(b.e)); break;
    case COMPARE_SIGNALLING: a.bits = RELATION("fcomi %%st(1), %%st", "t"(a.e), "u"(b.e)); break;
    }
    return a;
}

static Value quad(int op, Value a, Value b, Value c) {
    switch (op) {
    case ADD: a.q += b.q; break;
    case SUB: a.q -= b.q; break;
    case MUL: a.q *= b.q; break;
    case DIV: a.q /= b.q; break;
    case SQRT: a.q = sqrtf128(a.q); break;
    case MUL_ADD: a.q = fmaf128(a.q, b.q, c.q); break;
    case FROM_INT: a.q = (long)a.bits; break;
    case INTEGRAL: a.q = rintf128(a.q); break;
    // A remainder is exact in any mode, but glibc gives a zero one the wrong sign when rounding down.
    case REMAINDER: fesetround(FE_TONEAREST); a.q = remainderf128(a.q, b.q); break;
    }
    return a;
}

static Value double_to_single(int op, Value a, Value b, Value c) {
    switch (op) {
    case ADD: a.s = fadd(a.d, b.d); break;
    case SUB: a.s = fsub(a.d, b.d); break;
    case MUL: a.s = fmul(a.d, b.d); break;
    case DIV: a.s = fdiv(a.d, b.d); break;
    case SQRT: a.s = fsqrt(a.d); break;
    case MUL_ADD: a.s = ffma(a.d, b.d, c.d); break;
    }
    return a;
}

#define FROM(m) switch (to) { \
    case HALF: r.h = a.m; break; \
    case SINGLE: r.s = a.m; break; \
    case DOUBLE: r.d = a.m; break; \
    case EXTENDED: r.e = a.m; break; \
    case QUAD: r.q = a.m; break; \
    } break
static Value convert(int from, int to, Value a) {
    Value r = {0};
    switch (from) {
    case HALF: FROM(h);
    case SINGLE: FROM(s);
    case DOUBLE: FROM(d);
    case EXTENDED: FROM(e);
    case QUAD: FROM(q);
    }
    return r;
}

static Value evaluate(const Request *r) {
    if (r->op == CONVERT) return convert(r->from, r->to, r->a);
    if (r->from != r->to) return double_to_single(r->op, r->a, r->b, r->c);
    switch (r->from) {
    case SINGLE: return sse_single(r->op, r->a, r->b, r->c);
    case DOUBLE: return sse_double(r->op, r->a, r->b, r->c);
    case EXTENDED: return x87(r->op, r->a, r->b);
    case QUAD: return quad(r->op, r->a, r->b, r->c);
    }
    // Quad has so many more bits than half that rounding twice is harmless.
    Value b = r->op == SQRT ? r->b : convert(HALF, QUAD, r->b);
    Value c = r->op == MUL_ADD ? convert(HALF, QUAD, r->c) : r->c;
    return convert(QUAD, HALF, quad(r->op, convert(HALF, QUAD, r->a), b, c));
}

int main(void) {
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    Request request;
    while (fread(&request, sizeof request, 1, stdin) == 1) {
        unsigned short control = request.precision == 24 ? 0x7f : request.precision == 53 ? 0x27f : 0x37f, status;
        asm volatile("fnclex; fldcw %0" : : "m"(control));
        _mm_setcsr(0x1f80 | request.flush_inputs << 6 | request.flush_outputs << 15);
        fesetround(modes[request.rounding]);
        x87_status = 0;
        Reply reply = {.value = evaluate(&request)};
        asm volatile("fnstsw %0" : "=m"(status));
        reply.status = ((_mm_getcsr() | status) & 0x3f) | (x87_status & 0x200);
        fwrite(&reply, sizeof reply, 1, stdout);
    }
    return 0;
}
