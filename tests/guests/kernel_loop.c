// Calls the demo kernels on many lengths and alignments, for the benchmark to time. It makes no system call.

typedef __SIZE_TYPE__ size_t;
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);

// Unicorn is slow to store on a page that holds code.
static _Alignas(4096) unsigned char buffer[1 << 17];
unsigned checksum;

unsigned drive(void) {
  unsigned random = 1, sum = 0;
  for (unsigned i = 0; i < ROUNDS; i++) {
    random = random * 1664525 + 1013904223;
    size_t len = (random >> 8) % (2u << i % 10);
    unsigned char *to = buffer + (random >> 16), *from = buffer + (random & 0xffff);
    memset(from, (int)i, len);
    memmove(to, from, len + 8);
    sum = 3 * sum + (memcmp(to, from, len + 16) < 0) + to[len];
  }
  return sum;
}

// Where unicorn stops.
__attribute__((noinline)) void finished(void) { __asm__ volatile("" ::: "memory"); }

void _start(void) {
  checksum = drive();
  finished();
}
