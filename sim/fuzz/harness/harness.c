// The guest side of the oracle protocol, which src/layout.rs describes: runs cases and reports what they left.
//
// A case may overwrite every register, so nothing returns from one: `leave` jumps to `resume` on a fresh stack.

#include "layout.h"
#include "linux.h"

// From the family's assembly file.
_Noreturn void enter(void);
extern const char leave[], prologue[], prologue_end[], epilogue[], epilogue_end[];

struct batch { u32 size, count, state_size, filler, flush_each, unused; };
struct request { u32 pc, code_size, data_offset, data_size; char code[MAX_CODE]; u64 rest[]; };
struct reply { u32 stop, data_offset, data_size, unused; u64 pc; u64 rest[]; };
enum stop { COMPLETED, ILLEGAL, TRAPPED, ARITHMETIC, MEMORY };

enum { MAX_BATCH = 1 << 24, FLUSH_AT = 1 << 15, DATA_WORDS = DATA_SIZE / 8 };

static struct batch batch;
static u64 input[MAX_BATCH / 8], output[(FLUSH_AT + sizeof(struct reply) + STATE_SIZE + DATA_SIZE) / 8];
static struct request *request;
static u32 remaining, output_size;
static struct { u32 pc, size; } placed[CODE_SIZE / SLOT_SIZE];
static volatile int running, stop;
static volatile word stop_pc;

// `leave` points the stack at stack + 0x8000.
__attribute__((aligned(16))) char stack[0x9000];
__attribute__((aligned(16))) static char signal_stack[0x20000];

static _Noreturn void quit(int status) {
  for (;;) system_call(EXIT, status, 0, 0, 0, 0, 0);
}

static void transfer(word call, word descriptor, void *buffer, word size) {
  while (size > 0) {
    long done = system_call(call, descriptor, (word)buffer, size, 0, 0, 0);
    if (done <= 0 || (word)done > size) quit(0);
    buffer = (char *)buffer + done, size -= done;
  }
}

static void copy_words(void *to, const void *from, word size) {
  for (word i = 0; i < size / 8; i++) ((u64 *)to)[i] = ((const u64 *)from)[i];
}

static void copy_bytes(char *to, const char *from, word size) {
  while (size--) *to++ = *from++;
}

static void fill(word start, word size) {
  for (word i = 0; i < size / 8; i++) ((u64 *)start)[i] = batch.filler * 0x0101010101010101ull;
}

static struct request *after(struct request *r) {
  return (struct request *)((char *)r->rest + batch.state_size + r->data_size);
}

// Writes a case's code to its slot, unless it is there: an emulator translates a page afresh after any store to it.
static void place(const struct request *r) {
  word index = (r->pc - CODE) / SLOT_SIZE, slot = CODE + index * SLOT_SIZE, same = 0;
  char *code = (char *)(word)r->pc;
  while (same < r->code_size && code[same] == r->code[same]) same++;
  if (placed[index].pc == r->pc && placed[index].size == r->code_size && same == r->code_size) return;
  placed[index].pc = r->pc, placed[index].size = r->code_size;
  fill(slot, SLOT_SIZE / 2);
  copy_bytes(code - (prologue_end - prologue), prologue, prologue_end - prologue);
  copy_bytes(code, r->code, r->code_size);
  copy_bytes(code + r->code_size, epilogue, epilogue_end - epilogue);
  publish_code(slot, SLOT_SIZE / 2);
}

static void read_batch(void) {
  static int filled;
  transfer(READ, 0, &batch, sizeof batch);
  if (batch.size > MAX_BATCH || batch.state_size > STATE_SIZE || batch.count == 0) quit(2);
  transfer(READ, 0, input, batch.size);
  if (!filled) {
    fill(CODE, CODE_SIZE);
    publish_code(CODE, CODE_SIZE);
    filled = 1;
  }
  request = (struct request *)input, remaining = batch.count;
  struct request *r = request;
  for (u32 i = 0; i < batch.count; i++, r = after(r)) place(r);
}

static _Noreturn void run_next(void) {
  if (remaining == 0) read_batch();
  place(request);
  copy_words((void *)STATE, request->rest, batch.state_size);
  copy_words((char *)DATA + request->data_offset, (char *)request->rest + batch.state_size, request->data_size);
  stop = COMPLETED, stop_pc = 0, running = 1;
  enter();
}

// Reports the case that has just run, and clears the data page.
_Noreturn void resume(void) {
  running = 0;
  u64 *data = (u64 *)DATA;
  word first = 0, end = DATA_WORDS;
  while (first < end && !(data[first] | data[first + 1] | data[first + 2] | data[first + 3])) first += 4;
  while (first < end && !(data[end - 1] | data[end - 2] | data[end - 3] | data[end - 4])) end -= 4;

  struct reply *reply = (struct reply *)((char *)output + output_size);
  reply->stop = stop, reply->pc = stop_pc, reply->data_offset = first * 8, reply->data_size = (end - first) * 8;
  copy_words(reply->rest, (void *)STATE, batch.state_size);
  copy_words((char *)reply->rest + batch.state_size, data + first, reply->data_size);
  while (first < end) data[first++] = 0;
  output_size += sizeof *reply + batch.state_size + reply->data_size;

  request = after(request), remaining--;
  if (remaining == 0 || batch.flush_each || output_size >= FLUSH_AT) {
    transfer(WRITE, 1, output, output_size);
    output_size = 0;
  }
  run_next();
}

// Returns to `leave`, which then finds the registers as the signal did.
static void on_signal(int signal, void *info, char *context) {
  word *pc = (word *)(context + CONTEXT_PC);
  (void)info;
  if (!running || stop != COMPLETED) quit(3);
  stop = signal == SIGILL ? ILLEGAL : signal == SIGTRAP ? TRAPPED : signal == SIGFPE ? ARITHMETIC : MEMORY;
  stop_pc = *pc;
  *pc = (word)leave;
}

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
_Noreturn void _start(void) {
  static const int signals[] = {SIGILL, SIGTRAP, SIGFPE, SIGSEGV, SIGBUS};
  static struct stack alternate = {.base = signal_stack, .size = sizeof signal_stack};
  if (!map(CODE, CODE_SIZE, READ_WRITE_EXECUTE) || !map(DATA_BLOCK, DATA + DATA_SIZE - DATA_BLOCK, READ_WRITE) ||
      !map(STATE, STATE_SIZE, READ_WRITE))
    quit(4);
  system_call(SIGALTSTACK, (word)&alternate, 0, 0, 0, 0, 0);
  for (int i = 0; i < 5; i++) handle(signals[i], on_signal);
#ifdef __loongarch__
  // Linux sends SIGSEGV for a failed bound check, and qemu SIGSYS.
  enum { SIGSYS = 31 };
  handle(SIGSYS, on_signal);
#endif
  forbid_system_calls(CODE, CODE + CODE_SIZE);
  transfer(WRITE, 1, "isf1", 4);
  run_next();
}
