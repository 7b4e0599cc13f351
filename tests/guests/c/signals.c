/* Handlers, masks, alternate stacks, restarts and timers. */
#include "check.h"
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>

static char stack[1 << 16], *volatile page;
static volatile sig_atomic_t count;
static siginfo_t last;
static sigjmp_buf home;
static int ends[2];

static void note(int signal, siginfo_t *info, void *context) { last = *info, count += signal && context; }

static void feed(int signal) { CHECK(write(ends[1], &signal, 1) == 1); }

static void unprotect(int signal, siginfo_t *info, void *context) {
    stack_t current;
    CHECK((char *)&current > stack && (char *)&current < stack + sizeof stack);
    CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_ONSTACK);
    CHECK(((ucontext_t *)context)->uc_stack.ss_sp == stack);
    note(signal, info, context);
    if (mprotect(page, 4096, PROT_READ | PROT_WRITE) != 0)
        siglongjmp(home, 1);
}

static void handle(int signal, void *handler, int flags) {
    CHECK(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) == 0);
}

static void alarm_every(int microseconds) {
    struct timeval time = {0, microseconds};
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){time, time}, NULL) == 0);
}

static void faults(int all) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    handle(SIGSEGV, unprotect, SA_SIGINFO | SA_ONSTACK);
    page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)page = 7;
    __asm__ volatile("" ::: "memory");
    printf("write resumed: %d, at the page %d\n", *page, last.si_addr == page);
    CHECK(!all || last.si_code == SEGV_ACCERR);
    munmap(page, 4096);
    if (!sigsetjmp(home, 1))
        count = *(volatile char *)page;
    printf("unmapped: %d\n", last.si_code == SEGV_MAPERR);
}

static void queues(void) {
    sigset_t set, old, pending;
    siginfo_t info;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGRTMIN);
    handle(SIGUSR1, note, SA_SIGINFO | SA_RESETHAND);
    sigprocmask(SIG_BLOCK, &set, &old);
    for (int i = 1; i <= 2; i++) {
        kill(getpid(), SIGUSR1);
        sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
    }
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1) && !sigismember(&pending, SIGUSR2));
    sigaddset(&old, SIGRTMIN);
    count = 0;
    FAILS(sigsuspend(&old), EINTR);
    printf("merged: %d, from us %d\n", count, last.si_signo == SIGUSR1 && last.si_pid == getpid());
    CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
    while (sigtimedwait(&set, &info, &(struct timespec){0, 1000}) == SIGRTMIN)
        printf("queued: %d %d\n", info.si_value.sival_int, info.si_code == SI_QUEUE);

    struct signalfd_siginfo record;
    struct pollfd watched = {signalfd(-1, &set, 0), POLLIN, 0};
    CHECK(poll(&watched, 1, 0) == 0 && raise(SIGUSR1) == 0 && poll(&watched, 1, -1) == 1);
    CHECK(read(watched.fd, &record, sizeof record) == sizeof record && record.ssi_signo == SIGUSR1);
    CHECK(poll(&watched, 1, 0) == 0);
}

static void interruptions(void) {
    char byte;
    struct timespec left;
    CHECK(pipe(ends) == 0);
    handle(SIGALRM, note, SA_SIGINFO);
    alarm_every(2000);
    FAILS(read(ends[0], &byte, 1), EINTR);
    FAILS(nanosleep(&(struct timespec){100, 0}, &left), EINTR);
    CHECK(left.tv_sec > 50 && left.tv_sec <= 100);
    handle(SIGALRM, feed, SA_RESTART);
    CHECK(read(ends[0], &byte, 1) == 1);
    handle(SIGALRM, note, SA_SIGINFO);
    /* Registers of every kind are live across these signals. */
    double sum = 0;
    long steps = 0;
    for (count = 0; count < 3; steps++)
        sum += 0.5;
    CHECK(sum * 2 == steps);
    alarm_every(0);

    handle(SIGPIPE, note, SA_SIGINFO);
    close(ends[0]);
    FAILS(write(ends[1], "x", 1), EPIPE);
    __asm__ volatile("" ::: "memory");
    printf("broken pipe: %d\n", last.si_signo == SIGPIPE);
}

static void timers(void) {
    timer_t timer;
    uint64_t expiries;
    struct itimerspec soon = {.it_value = {0, 1000000}};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2, .sigev_value.sival_int = 9};
    handle(SIGUSR2, note, SA_SIGINFO);
    count = 0;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &soon, NULL) == 0);
    while (!count)
        usleep(500);
    printf("timer: %d\n", last.si_signo == SIGUSR2);
    int fd = timerfd_create(CLOCK_REALTIME, 0);
    CHECK(timerfd_settime(fd, 0, &soon, NULL) == 0 && read(fd, &expiries, 8) == 8);
    CHECK(timerfd_gettime(fd, &soon) == 0 && soon.it_value.tv_nsec == 0);
}

int main(int argc, char **argv) {
    faults(ALL);
    queues();
    interruptions();
    timers();
    /* qemu-user translates neither of these for every port. */
    if (ALL)
        CHECK(last.si_code == SI_TIMER && last.si_value.sival_int == 9);
}
