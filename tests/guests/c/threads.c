/* Threads, and each kind of lock that glibc builds on futexes. */
#include "check.h"
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>

enum { THREADS = 4, ROUNDS = 300 };

static pthread_mutex_t lock, abandoned;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static int plain, turn, first_word, second_word;
static atomic_int atomic;
static __thread long own;

static void *count(void *argument) {
    own = (long)argument;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < ROUNDS; i++) {
        atomic++;
        pthread_mutex_lock(&lock);
        plain++;
        if (i % 100 == 0)
            sched_yield();
        pthread_mutex_unlock(&lock);
    }
    pthread_mutex_lock(&lock);
    while (turn != own)
        pthread_cond_wait(&turn_changed, &lock);
    turn++;
    pthread_cond_broadcast(&turn_changed);
    pthread_mutex_unlock(&lock);
    return (void *)own;
}

static void count_under(int protocol) {
    pthread_mutexattr_t attributes;
    pthread_t threads[THREADS];
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    CHECK(pthread_mutex_init(&lock, &attributes) == 0);
    turn = plain = atomic = 0;
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, count, (void *)i) == 0);
    for (long i = 0; i < THREADS; i++) {
        void *result;
        CHECK(pthread_join(threads[i], &result) == 0 && result == (void *)i);
    }
    CHECK(turn == THREADS && plain == THREADS * ROUNDS && atomic == plain);
}

static long futex(int *word, int operation, int value, long second, int *other, int third) {
    return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, second, other, third);
}

static void *wait_on_first_word(void *unused) {
    CHECK(futex(&first_word, FUTEX_WAIT_BITSET, 0, 0, NULL, 2) == 0);
    return unused;
}

static void requeue(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, wait_on_first_word, NULL);
    while (futex(&first_word, FUTEX_CMP_REQUEUE, 0, 1, &second_word, 0) != 1)
        sched_yield();
    CHECK(futex(&first_word, FUTEX_WAKE, 1, 0, NULL, 0) == 0);
    CHECK(futex(&second_word, FUTEX_WAKE_BITSET, 1, 0, NULL, 1) == 0);
    CHECK(futex(&first_word, FUTEX_WAKE_OP, 1, 1, &second_word, FUTEX_OP(FUTEX_OP_SET, 0, FUTEX_OP_CMP_EQ, 0)) == 1);
    pthread_join(thread, NULL);
}

static void *sleep_forever(void *unused) { return pause(), unused; }

static void *abandon(void *unused) { return pthread_mutex_lock(&abandoned), unused; }

int main(int argc, char **argv) {
    pthread_t thread;
    void *result;
    pthread_barrier_init(&barrier, NULL, THREADS);
    count_under(PTHREAD_PRIO_NONE);
    printf("%d %d\n", plain, atomic);

    sem_t empty;
    struct timespec soon;
    sem_init(&empty, 0, 0);
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_nsec = soon.tv_nsec < 998000000 ? soon.tv_nsec + 1000000 : soon.tv_nsec;
    FAILS(sem_timedwait(&empty, &soon), ETIMEDOUT);

    pthread_create(&thread, NULL, sleep_forever, NULL);
    usleep(1000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);

    /* qemu-user has no robust lists, and the host's futex operations assume the host's byte order. */
    if (ALL) {
        count_under(PTHREAD_PRIO_INHERIT);
        requeue();
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        CHECK(pthread_mutex_init(&abandoned, &attributes) == 0);
        pthread_create(&thread, NULL, abandon, NULL);
        pthread_join(thread, NULL);
        CHECK(pthread_mutex_lock(&abandoned) == EOWNERDEAD);
    }
    puts("done");
}
