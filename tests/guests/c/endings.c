/* Ends in the way that its argument names. */
#include "check.h"
#include <pthread.h>
#include <signal.h>
#include <time.h>

static int *volatile nowhere = (int *)64;

__attribute__((noinline)) void store_nowhere(void) { *nowhere = 1; }

static void leave(int signal) { _exit(signal == SIGTERM ? 15 : 1); }

static void *greet(void *unused) { return usleep(1000), puts("ready"), fflush(stdout), unused; }

int main(int argc, char **argv) {
    const char *way = argc > 1 ? argv[1] : "";
    if (strcmp(way, "fault") == 0)
        store_nowhere();
    if (strcmp(way, "abort") == 0)
        abort();
    while (strcmp(way, "spin") == 0)
        __asm__ volatile("");
    while (strcmp(way, "grow") == 0)
        nowhere = malloc(1 << 20);
    if (strcmp(way, "sleep") == 0) {
        time_t start = time(NULL);
        sleep(86400);
        printf("%ld\n", (long)(time(NULL) - start));
    }
    if (strcmp(way, "read") == 0) {
        pthread_t thread;
        signal(SIGTERM, leave);
        pthread_create(&thread, NULL, greet, NULL);
        getchar();
    }
    if (strcmp(way, "deadlock") == 0)
        pause();
    if (strcmp(way, "write") == 0) {
        printf("created: %d\n", fopen(argv[2], "w") != NULL);
        printf("forked: %d\n", fork() >= 0);
    }
    return argc;
}
