// Reaches data and code in every way that needs a relocation. Exits with 100, or the number of the check that failed.
extern int table[], zeros[], twice(int), missing(void);
// Too large for MIPS to address from $gp, which cannot reach null.
extern int absent[8] __attribute__((weak));
extern __thread int counter;
static __thread long own[2] = {5, 6};
static volatile char far[70000] = {[69999] = 3};
int common, *pointer = &table[2];
volatile double half = 0.5;
volatile int one = 1;
static int thrice(int x) { return 3 * x; }
int (*functions[])(int) = {twice, thrice};
const char *volatile text = "text";

__attribute__((noinline)) static int choose(int x) {
    switch (x) {
    case 0: return twice(one) + 1;
    case 1: return table[1] + 7;
    case 2: return missing();
    case 3: return far[one];
    case 4: return *pointer;
    case 5: return zeros[9] - 4;
    case 6: return text[1];
    default: return 0;
    }
}

static int check(void) {
    if (table[0] != 10 || *pointer != 30 || pointer != table + 2) return 1;
    if (twice(4) != 8 || functions[0](5) != 10 || functions[one](5) != 15 || functions[0] != twice) return 2;
    if (far[69999] != 3 || zeros[20000] || common++ || text[3] != 't' || half * 3.25 != 1.625) return 3;
    if (choose(one) != 27 || choose(one + 4) != -4 || choose(one - 1) != 3) return 4;
    own[one] += one;
    if (counter != 42 || own[0] != 5 || own[1] != 7) return 5;
    return &absent ? 6 : 100;
}

// The test puts the thread-local variables around this address.
#define TP 0x20010000L

void _start(void) {
#if defined __x86_64__
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"(158), "D"(0x1002), "S"(TP) : "rcx", "r11", "memory");
#define EXIT "syscall", "rax", 60, "rdi"
#elif defined __aarch64__
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(TP) : "memory");
#define EXIT "svc 0", "x8", 93, "x0"
#elif defined __riscv
    __asm__ volatile("mv tp, %0" : : "r"(TP) : "memory");
#define EXIT "ecall", "a7", 93, "a0"
#elif defined __loongarch__
    __asm__ volatile("move $tp, %0" : : "r"(TP) : "memory");
#define EXIT "syscall 0", "$a7", 93, "$a0"
#elif defined __powerpc64__
    __asm__ volatile("mr 13, %0" : : "r"(TP) : "memory");
#define EXIT "sc", "r0", 1, "r3"
#elif defined __s390x__
    __asm__ volatile("sar %%a0, %0; sar %%a1, %1" : : "d"(0), "d"(TP) : "memory");
#define EXIT "svc 0", "r1", 1, "r2"
#elif defined __mips64
#define EXIT "syscall", "$2", 5058, "$4"
#else
#define EXIT "syscall", "$2", 4001, "$4"
#endif
    int (*volatile run)(void) = check;
    long status = run();
#define LEAVE(code, number_register, number, status_register) \
    register long n __asm__(number_register) = number, s __asm__(status_register) = status; \
    __asm__ volatile(code : : "r"(n), "r"(s))
#define EXPAND(macro, arguments) macro(arguments)
    EXPAND(LEAVE, EXIT);
}
