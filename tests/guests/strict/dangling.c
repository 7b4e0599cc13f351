/* Reads through a pointer into a frame that has gone, below three calls. */
#include <stdio.h>
#include <stdlib.h>

static long *volatile kept;

__attribute__((noinline)) static void keep(void) {
  long words[128];
  for (int i = 0; i < 128; i++) ((volatile long *)words)[i] = i;
  kept = words;
}

__attribute__((noinline)) static int compare(const void *a, const void *b) {
  keep();
  return *(const char *)a - *(const char *)b + (kept[8] & 0x100);
}

int main(void) {
  char letters[] = "cab";
  qsort(letters, 3, 1, compare);
  puts(letters);
}
