// What the harness needs of Linux on each port.

typedef unsigned long word;
typedef unsigned int u32;
typedef unsigned long long u64;

// CALLS numbers the system calls below. CONTEXT_PC is the offset of the program counter in a ucontext_t.
// SYSTEM_CALL names the instruction, then the registers of the number, the result and the arguments.
#if defined(__x86_64__)
#define CALLS READ = 0, WRITE = 1, MMAP = 9, SIGACTION = 13, SIGALTSTACK = 131, PRCTL = 157, EXIT = 60
#define CONTEXT_PC 168
#define SYSTEM_CALL "syscall", "rax", "rax", "rdi", "rsi", "rdx", "r10", "r8", "r9"
#define CLOBBERS "rcx", "r11"
#elif defined(__mips64)
#define CALLS READ = 5000, WRITE = 5001, MMAP = 5009, SIGACTION = 5013, SIGALTSTACK = 5129, PRCTL = 5153, \
              EXIT = 5058, CACHEFLUSH = 5197
#define CONTEXT_PC 616
#define SYSTEM_CALL "syscall", "$2", "$2", "$4", "$5", "$6", "$7", "$8", "$9"
#define CLOBBERS "$1", "$3", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25", "hi", "lo"
#elif defined(__mips__)
#define CALLS READ = 4003, WRITE = 4004, MMAP = 4090, SIGACTION = 4194, SIGALTSTACK = 4206, PRCTL = 4192, \
              EXIT = 4001, CACHEFLUSH = 4147
#define CONTEXT_PC (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 36 : 32)
#define SYSTEM_CALL "addiu $sp, -32; sw $8, 16($sp); sw $9, 20($sp); syscall; addiu $sp, 32", \
                    "$2", "$2", "$4", "$5", "$6", "$7", "$8", "$9"
#define CLOBBERS "$1", "$3", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25", "hi", "lo"
#elif defined(__powerpc64__)
#define CALLS READ = 3, WRITE = 4, MMAP = 90, SIGACTION = 173, SIGALTSTACK = 185, PRCTL = 171, EXIT = 1
#define CONTEXT_PC 488
#define SYSTEM_CALL "sc", "r0", "r3", "r3", "r4", "r5", "r6", "r7", "r8"
#define CLOBBERS "r9", "r10", "r11", "r12", "cr0", "ctr", "xer"
#elif defined(__s390x__)
#define CALLS READ = 3, WRITE = 4, MMAP = 90, SIGACTION = 174, SIGALTSTACK = 186, PRCTL = 172, EXIT = 1
#define CONTEXT_PC 48
#define SYSTEM_CALL "svc 0", "r1", "r2", "r2", "r3", "r4", "r5", "r6", "r7"
#define CLOBBERS "cc"
#else
#define CALLS READ = 63, WRITE = 64, MMAP = 222, SIGACTION = 134, SIGALTSTACK = 132, PRCTL = 167, EXIT = 93, \
              CACHEFLUSH = 259
#if defined(__aarch64__)
#define CONTEXT_PC 440
#define SYSTEM_CALL "svc 0", "x8", "x0", "x0", "x1", "x2", "x3", "x4", "x5"
#define CLOBBERS "cc"
#elif defined(__riscv)
#define CONTEXT_PC 176
#define SYSTEM_CALL "ecall", "a7", "a0", "a0", "a1", "a2", "a3", "a4", "a5"
#define CLOBBERS "t0"
#else
#define CONTEXT_PC 176
#define SYSTEM_CALL "syscall 0", "$a7", "$a0", "$a0", "$a1", "$a2", "$a3", "$a4", "$a5"
#define CLOBBERS "$t0", "$t1", "$t2", "$t3", "$t4", "$t5", "$t6", "$t7", "$t8"
#endif
#endif

enum { CALLS };

#define APPLY(macro, ...) macro(__VA_ARGS__)
#define TRAP(instruction, number_in, result_in, a_in, b_in, c_in, d_in, e_in, f_in)                      \
  register word n __asm__(number_in) = number, r0 __asm__(a_in) = a, r1 __asm__(b_in) = b;               \
  register word r2 __asm__(c_in) = c, r3 __asm__(d_in) = d, r4 __asm__(e_in) = e, r5 __asm__(f_in) = f;  \
  __asm__ volatile(instruction : "+r"(n), "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r4), "+r"(r5)     \
                   : : "memory", CLOBBERS);                                                              \
  return __builtin_strcmp(number_in, result_in) == 0 ? n : r0

static long system_call(word number, word a, word b, word c, word d, word e, word f) { APPLY(TRAP, SYSTEM_CALL); }

#ifdef __mips__
enum { SIGBUS = 10, SA_SIGINFO = 8, MAP_ANONYMOUS = 0x800 };
struct action { u32 flags; void *handler; u64 mask[2]; };
struct stack { void *base; word size; int flags; };
#else
enum { SIGBUS = 7, SA_SIGINFO = 4, MAP_ANONYMOUS = 0x20 };
// Where there is no restorer, its zero is the mask.
struct action { void *handler; word flags; void *restorer; u64 mask[1]; };
struct stack { void *base; int flags; word size; };
#endif
enum { SIGILL = 4, SIGTRAP = 5, SIGFPE = 8, SIGSEGV = 11, SA_ONSTACK = 0x08000000, SA_RESTORER = 0x04000000 };
enum { READ_WRITE = 3, READ_WRITE_EXECUTE = 7, MAP_PRIVATE_FIXED = 0x12 };

static int map(word address, word size, word protection) {
  word a[] = {address, size, protection, MAP_PRIVATE_FIXED | MAP_ANONYMOUS, -1, 0};
#ifdef __s390x__
  a[0] = system_call(MMAP, (word)a, 0, 0, 0, 0, 0);
  return a[0] == address;
#else
  return (word)system_call(MMAP, a[0], a[1], a[2], a[3], a[4], a[5]) == address;
#endif
}

#ifdef __x86_64__
__attribute__((naked)) static void restorer(void) { __asm__("mov $15, %eax; syscall"); }
#endif

static void handle(int signal, void *handler) {
  static struct action action;
  action.handler = handler;
  action.flags = SA_SIGINFO | SA_ONSTACK;
#ifdef __x86_64__
  action.flags |= SA_RESTORER;
  action.restorer = restorer;
#endif
  system_call(SIGACTION, signal, (word)&action, 0, sizeof action.mask, 0, 0);
}

// Has a real kernel kill the process at a system call from [start, end). Emulators refuse the filter.
static void forbid_system_calls(u32 start, u32 end) {
  enum { LOAD = 0x20, JUMP_IF_AT_LEAST = 0x35, RETURN = 6, KILL = 0, ALLOW = 0x7fff0000 };
  enum { NO_NEW_PRIVS = 38, SET_SECCOMP = 22, FILTER = 2, PC_LOW = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 12 : 8 };
  static struct { unsigned short code; unsigned char yes, no; u32 operand; } filter[] = {
      {LOAD, 0, 0, PC_LOW}, {JUMP_IF_AT_LEAST, 0, 2, 0}, {JUMP_IF_AT_LEAST, 1, 0, 0},
      {RETURN, 0, 0, KILL}, {RETURN, 0, 0, ALLOW},
  };
  static struct { unsigned short length; void *filter; } program = {5, filter};
  filter[1].operand = start;
  filter[2].operand = end;
  system_call(PRCTL, NO_NEW_PRIVS, 1, 0, 0, 0, 0);
  system_call(PRCTL, SET_SECCOMP, FILTER, (word)&program, 0, 0, 0);
}

// Makes instruction fetch see what was stored.
static void publish_code(word start, word size) {
#if defined(__mips__)
  system_call(CACHEFLUSH, start, size, 3, 0, 0, 0);
#elif defined(__riscv)
  system_call(CACHEFLUSH, start, start + size, 0, 0, 0, 0);
#elif defined(__loongarch__)
  __asm__ volatile("ibar 0" ::: "memory");
#elif defined(__aarch64__)
  for (word line = start; line < start + size; line += 32)
    __asm__ volatile("dc cvau, %0; dsb ish; ic ivau, %0; dsb ish; isb" ::"r"(line) : "memory");
#elif defined(__powerpc64__)
  for (word line = start; line < start + size; line += 32)
    __asm__ volatile("dcbst 0, %0; sync; icbi 0, %0; isync" ::"r"(line) : "memory");
#endif
  (void)start, (void)size;
}
