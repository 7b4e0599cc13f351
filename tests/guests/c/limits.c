/* Asks too much of the kernel, in the way that its first argument names. It touches only files that it creates. */
#include "check.h"
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define PAGE 4096L
#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define REFUSED(...) CHECK(syscall(__VA_ARGS__) == -1)
/* Linux may do a part of it, or refuse. Either way the call comes back. */
#define RETURNS(...) (void)syscall(__VA_ARGS__)

static int file, pipes[2], sockets[2], folder, epoll;

/* Keeps something to read in each descriptor, and room to write. */
static void refill(void) {
    static char sink[1 << 16];
    while (read(pipes[0], sink, sizeof sink) > 0 || read(sockets[0], sink, sizeof sink) > 0) {}
    CHECK(write(pipes[1], "12345678", 8) == 8 && write(sockets[1], "12345678", 8) == 8);
    CHECK(ftruncate(file, 64) == 0 && lseek(file, 0, SEEK_SET) == 0 && lseek(folder, 0, SEEK_SET) == 0);
}

static void wild_pointer(unsigned long at, unsigned long length) {
    struct iovec piece = {(void *)at, length};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1}, lost = {.msg_iov = (void *)at, .msg_iovlen = 1};
    int sources[] = {file, pipes[0], sockets[0]}, sinks[] = {file, pipes[1], sockets[1]};
    for (int i = 0; i < 3; i++) {
        refill();
        REFUSED(SYS_read, sources[i], at, length);
        REFUSED(SYS_readv, sources[i], &piece, 1);
        REFUSED(SYS_readv, sources[i], at, 1);
        REFUSED(SYS_write, sinks[i], at, length);
        REFUSED(SYS_writev, sinks[i], &piece, 1);
    }
    refill();
    REFUSED(SYS_sendmsg, sockets[1], &message, 0);
    REFUSED(SYS_sendmsg, sockets[1], &lost, 0);
    REFUSED(SYS_recvmsg, sockets[0], &message, 0);
    REFUSED(SYS_recvmsg, sockets[0], at, 0);
    REFUSED(SYS_setsockopt, sockets[0], SOL_SOCKET, SO_RCVBUF, at, length);
    REFUSED(SYS_getsockopt, sockets[0], SOL_SOCKET, SO_RCVBUF, at, at);
    REFUSED(SYS_getsockname, sockets[0], at, at);
    REFUSED(SYS_getdents64, folder, at, length);
    REFUSED(SYS_getcwd, at, length);
    REFUSED(SYS_readlinkat, folder, "link", at, length);
    REFUSED(SYS_openat, folder, at, O_RDONLY, 0);
    REFUSED(SYS_statx, folder, "file", 0, 0x7ff, at);
    REFUSED(SYS_getrandom, at, length, 0);
    REFUSED(SYS_uname, at);
    REFUSED(SYS_pipe2, at, 0);
    REFUSED(SYS_nanosleep, at, 0);
    REFUSED(SYS_clock_gettime, CLOCK_MONOTONIC, at);
    REFUSED(SYS_rt_sigaction, SIGUSR1, at, 0, _NSIG / 8);
    REFUSED(SYS_rt_sigprocmask, SIG_BLOCK, 0, at, _NSIG / 8);
    REFUSED(SYS_sigaltstack, at, 0);
    REFUSED(SYS_sched_getaffinity, 0, length, at);
    REFUSED(SYS_futex, at, FUTEX_WAIT, 1, 0);
    REFUSED(SYS_ppoll, at, 1, 0, 0, 0);
    REFUSED(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, file, at);
    REFUSED(SYS_epoll_pwait, epoll, at, 1, 0, 0, 0);
    REFUSED(SYS_mprotect, at, length, PROT_READ);
    REFUSED(SYS_mremap, at, length, length, MREMAP_MAYMOVE);
    REFUSED(SYS_mincore, at, length, at);
    REFUSED(SYS_madvise, at, length, MADV_NORMAL);
    RETURNS(SYS_msync, at, length, MS_ASYNC);
}

/* `page` is good, and the one after it is not. */
static void wild_length(char *page, unsigned long length) {
    struct timespec now = {0, 0};
    struct iovec piece = {page, 8};
    struct msghdr control = {.msg_iov = &piece, .msg_iovlen = 1, .msg_control = page, .msg_controllen = length};
    struct msghdr named = {.msg_iov = &piece, .msg_iovlen = 1, .msg_name = page, .msg_namelen = length};
    socklen_t room = length;
    refill();
    RETURNS(SYS_read, file, page, length);
    RETURNS(SYS_read, pipes[0], page, length);
    RETURNS(SYS_write, file, page, length);
    RETURNS(SYS_write, pipes[1], page, length);
    RETURNS(SYS_recvmsg, sockets[0], &control, 0);
    refill();
    RETURNS(SYS_recvmsg, sockets[0], &named, 0);
    RETURNS(SYS_getsockopt, sockets[0], SOL_SOCKET, SO_RCVBUF, page, &room);
    RETURNS(SYS_getdents64, folder, page, length);
    RETURNS(SYS_getcwd, page, length);
    RETURNS(SYS_readlinkat, folder, "link", page, length);
    RETURNS(SYS_getrandom, page, length, 0);
    RETURNS(SYS_getgroups, length, page);
    RETURNS(SYS_flistxattr, file, page, length);
    RETURNS(SYS_fgetxattr, file, "user.none", page, length);
    RETURNS(SYS_sched_getaffinity, 0, length, page);
    RETURNS(SYS_epoll_pwait, epoll, page, length, 0, 0, 0);
    RETURNS(SYS_sendfile, pipes[1], file, 0, length);
    memset(page, 0, PAGE);
    RETURNS(SYS_sendmsg, sockets[1], &control, 0);
    RETURNS(SYS_readv, file, page, length);
    RETURNS(SYS_ppoll, page, length, &now, 0, 0);
    RETURNS(SYS_pselect6, length, page, 0, 0, &now, 0);
    RETURNS(SYS_futex, page, FUTEX_WAKE, length);
    REFUSED(SYS_rt_sigprocmask, SIG_BLOCK, page, 0, length);
    REFUSED(SYS_mprotect, page, length, PROT_READ | PROT_WRITE);
    REFUSED(SYS_mincore, page, length, page);
    REFUSED(SYS_mremap, page, length, PAGE, MREMAP_FIXED);
}

static void wild(void) {
    struct epoll_event readable = {.events = EPOLLIN};
    char *pages = mmap(0, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *witness = pages + 2 * PAGE;
    CHECK(munmap(pages + PAGE, PAGE) == 0);
    memset(witness, 0x5a, PAGE);
    CHECK((file = open("file", O_RDWR | O_CREAT | O_EXCL, 0600)) >= 0 && symlink("file", "link") == 0);
    CHECK((folder = open(".", O_RDONLY)) >= 0 && pipe2(pipes, O_NONBLOCK) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) == 0);
    CHECK((epoll = epoll_create1(0)) >= 0 && epoll_ctl(epoll, EPOLL_CTL_ADD, pipes[0], &readable) == 0);

    unsigned long pointers[] = {1, PAGE, (unsigned long)pages + PAGE, LONG_MAX, LONG_MIN, -PAGE, -8, -1};
    unsigned long lengths[] = {3 * PAGE, INT_MAX - 7, INT_MAX, 1UL << 31, UINT_MAX, LONG_MAX, LONG_MIN, -PAGE, -1};
    for (unsigned i = 0; i < COUNT(lengths); i++) {
        for (unsigned j = 0; j < COUNT(pointers); j++)
            if ((unsigned)lengths[i] != 0)
                wild_pointer(pointers[j], lengths[i]);
        wild_length(pages, lengths[i]);
    }
    for (int i = 0; i < PAGE; i++)
        CHECK(witness[i] == 0x5a);
}

static pthread_barrier_t barrier;

static void *meet(void *unused) {
    pthread_barrier_wait(&barrier);
    return unused;
}

/* All of them are alive at once. */
static void threads(int count) {
    pthread_t *all = calloc(count, sizeof *all);
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (int i = 0; i < count; i++) {
        int error = pthread_create(&all[i], NULL, meet, NULL);
        if (error)
            exit(printf("thread %d: %s\n", i + 1, error == EAGAIN ? "EAGAIN" : "?") < 0);
    }
    meet(NULL);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(all[i], NULL) == 0);
}

static sigjmp_buf escape;
static void *volatile fault_address;

static void on_bus(int signal, siginfo_t *info, void *context) {
    fault_address = info->si_code == BUS_ADRERR ? info->si_addr : context;
    siglongjmp(escape, signal);
}

static int is_bus_error(volatile char *byte) {
    if (sigsetjmp(escape, 1))
        return (long)fault_address / PAGE == (long)byte / PAGE;
    return *byte, 0;
}

static void truncation(void) {
    struct sigaction action = {.sa_sigaction = on_bus, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGBUS, &action, NULL) == 0 && (file = open("file", O_RDWR | O_CREAT | O_EXCL, 0600)) >= 0);
    for (int sharing = MAP_SHARED; sharing <= MAP_PRIVATE; sharing++) {
        CHECK(ftruncate(file, 8 * PAGE) == 0);
        char *map = mmap(0, 8 * PAGE, PROT_READ | PROT_WRITE, sharing, file, 0);
        memset(map, 7, 8 * PAGE);
        CHECK(ftruncate(file, 5 * PAGE + 1) == 0);
        CHECK(!is_bus_error(map + 6 * PAGE - 1) && is_bus_error(map + 6 * PAGE) && is_bus_error(map + 7 * PAGE + 9));
        FAILS(write(file, map + 6 * PAGE, 1), EFAULT);
        if (fork() == 0)
            _exit(truncate("file", 2 * PAGE));
        CHECK(wait(NULL) > 0 && map[PAGE] == 7 && is_bus_error(map + 2 * PAGE));
        CHECK(close(open("file", O_WRONLY | O_TRUNC)) == 0 && is_bus_error(map));
        CHECK(ftruncate(file, 8 * PAGE) == 0 && map[7 * PAGE] == 0 && map[0] == 0 && munmap(map, 8 * PAGE) == 0);
    }
}

int main(int argc, char **argv) {
    long number = argc > 2 ? atol(argv[2]) : 0;
    if (strcmp(argv[1], "wild") == 0)
        wild();
    else if (strcmp(argv[1], "threads") == 0)
        threads(number);
    else if (strcmp(argv[1], "truncate") == 0)
        truncation();
    else if (mmap(0, number << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED)
        return puts(errno == ENOMEM ? "ENOMEM" : "?") < 0;
    puts("done");
}
