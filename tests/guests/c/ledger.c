/* A program to debug: a second thread adds to a total, which the first prints. With an argument it then faults. */
#include <pthread.h>
#include <stdio.h>

volatile long total;
volatile double rate = 1.5;
long *volatile nowhere;

__attribute__((noinline)) double interest(double amount) {
    return amount * rate;
}

__attribute__((noinline)) void deposit(long amount) {
    total += amount;
}

static void *worker(void *unused) {
    for (long amount = 10; amount <= 30; amount += 10)
        deposit(amount);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, argv);
    pthread_join(thread, NULL);
    printf("total %ld, with interest %g\n", total, interest(total));
    fflush(stdout);
    if (argc > 1)
        *nowhere = 1;
    return 3;
}
