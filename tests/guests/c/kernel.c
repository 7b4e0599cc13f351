/* What Linux promises and qemu-user does not give, and calls with wild arguments. */
#include "check.h"
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static char text[1 << 16];

static char *content(const char *path) {
    int fd = open(path, O_RDONLY);
    ssize_t length = read(fd, text, sizeof text - 1);
    CHECK(length > 0 && close(fd) == 0);
    text[length] = 0;
    return text;
}

static void own_files(char *name) {
    char path[4096] = "";
    CHECK(readlink("/proc/self/exe", path, sizeof path) > 0 && strcmp(path, realpath(name, NULL)) == 0);
    CHECK(strcmp(content("/proc/self/cmdline"), name) == 0 && strcmp((char *)getauxval(AT_EXECFN), name) == 0);
    CHECK(strstr(content("/proc/self/maps"), path) && strstr(text, "[stack]"));
    unsigned long *entry = (unsigned long *)content("/proc/self/auxv");
    while (entry[0] && entry[0] != AT_PAGESZ)
        entry += 2;
    CHECK(entry[1] == 4096);

    CHECK(close_range(3, ~0u, 0) == 0 && dup2(open("/dev/null", O_RDONLY), 77) == 77);
    CHECK(readlink("/proc/self/fd/77", path, sizeof path) == 9 && strncmp(path, "/dev/null", 9) == 0);
    int sum = 0;
    DIR *list = opendir("/proc/self/fd");
    for (struct dirent *file; (file = readdir(list));)
        sum += atoi(file->d_name);
    CHECK(sum == 1 + 2 + 3 + 4 + 77);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){5, 5}) == 0);
    FAILS(dup(0), EMFILE);
}

static void children(char *name) {
    static volatile int shared;
    int status;
    pid_t child = vfork();
    if (child == 0) {
        shared = 1;
        _exit(6);
    }
    CHECK(shared == 1 && waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 6);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, (char *[]){name, NULL}, environ) == ENOENT);
    CHECK(posix_spawn(&child, name, NULL, NULL, (char *[]){name, "child", NULL}, environ) == 0);
    siginfo_t info;
    CHECK(waitid(P_PID, child, &info, WSTOPPED) == 0 && info.si_status == SIGSTOP && kill(child, SIGCONT) == 0);
    CHECK(waitid(P_PID, child, &info, WEXITED) == 0 && info.si_code == CLD_EXITED && info.si_status == 7);
}

static void *write_fifo(void *data) {
    CHECK(write(open("fifo", O_WRONLY), data, 1) == 1);
    return NULL;
}

static void blocking(void) {
    pthread_t thread;
    CHECK(mkfifo("fifo", 0600) == 0 && pthread_create(&thread, NULL, write_fifo, "x") == 0);
    CHECK(pthread_setname_np(thread, "writer") == 0 && pthread_getname_np(thread, text, 16) == 0);
    CHECK(strcmp(text, "writer") == 0 && fcntl(open(".", O_RDONLY), F_GETOWN) == 0);
    usleep(1000);
    CHECK(read(open("fifo", O_RDONLY), text, 1) == 1 && pthread_join(thread, NULL) == 0);
}

/* Every reader is woken by each byte, and those that lose it must still hear their signals. */
static void rivals(void) {
    int ends[2], answers[2], status;
    pid_t readers[4];
    CHECK(pipe(ends) == 0 && pipe(answers) == 0);
    for (int i = 0; i < 4; i++)
        if ((readers[i] = fork()) == 0)
            for (;;)
                CHECK(read(ends[0], text, 1) == 1 && write(answers[1], text, 1) == 1);
    for (int i = 0; i < 50; i++)
        CHECK(write(ends[1], "x", 1) == 1 && read(answers[0], text, 1) == 1);
    for (int i = 0; i < 4; i++)
        CHECK(kill(readers[i], SIGTERM) == 0 && waitpid(readers[i], &status, 0) > 0 && WTERMSIG(status) == SIGTERM);
}

static void wild_arguments(void) {
    static const long wild[] = {8, -1, -4096, 1UL << (8 * sizeof(long) - 1)};
    int zero = open("/dev/zero", O_RDWR), pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    for (unsigned i = 0; i < sizeof wild / sizeof *wild; i++) {
        FAILS(syscall(SYS_read, zero, wild[i], 16), EFAULT);
        FAILS(syscall(SYS_write, pair[0], wild[i], 16), EFAULT);
        FAILS(syscall(SYS_writev, pair[0], wild[i], 1), EFAULT);
        FAILS(syscall(SYS_sendmsg, pair[0], wild[i], 0), EFAULT);
        FAILS(syscall(SYS_openat, AT_FDCWD, wild[i], 0), EFAULT);
        FAILS(syscall(SYS_clock_gettime, CLOCK_REALTIME, wild[i]), EFAULT);
        FAILS(syscall(SYS_rt_sigaction, SIGUSR1, wild[i], 0, _NSIG / 8), EFAULT);
        FAILS(syscall(SYS_ppoll, wild[i], 1, 0, 0, 0), EFAULT);
        FAILS(syscall(SYS_execve, "/bin/sh", wild[i], 0), EFAULT);
        FAILS(syscall(SYS_uname, wild[i]), EFAULT);
    }
    FAILS(syscall(SYS_read, zero, text, -1L), EFAULT);
    FAILS(syscall(SYS_readv, zero, text, 1 << 20), EINVAL);
    FAILS(syscall(SYS_ppoll, text, -1L, 0, 0, 0), EINVAL);
    FAILS(syscall(SYS_bind, pair[0], text, -1L), EINVAL);
    FAILS(syscall(SYS_kill, getpid(), 200), EINVAL);
    FAILS(close(-5), EBADF);
    FAILS(mmap(NULL, -8192L, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), ENOMEM);
    FAILS(munmap((void *)0x10001, 4096), EINVAL);
    FAILS(syscall(SYS_quotactl, 0, 0, 0, 0), ENOSYS);
    FAILS(syscall(SYS_quotactl, 0, 0, 0, 0), ENOSYS);
}

static void mappings(void) {
    unsigned char resident[2];
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[0] = pages[4096] = 1;
    CHECK(mincore(pages, 8192, resident) == 0 && resident[1] == 1);
    CHECK(madvise(pages, 4096, MADV_DONTNEED) == 0 && pages[0] == 0 && pages[4096] == 1);
    FAILS(mmap(pages, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
    CHECK(munmap(pages + 4096, 4096) == 0 && read(open("/dev/zero", O_RDONLY), pages + 4000, 200) == 96);
    FAILS(mprotect(pages, 8192, PROT_READ), ENOMEM);

    int fd = open("grows", O_RDWR | O_CREAT, 0600);
    pages = mmap(NULL, 1 << 20, PROT_READ, MAP_SHARED, fd, 0);
    CHECK(pwrite(fd, "a", 1, 0) == 1 && pages[0] == 'a');
    CHECK(pwrite(fd, "b", 1, 10000) == 1 && close(fd) == 0 && pages[10000] == 'b');
}

int main(int argc, char **argv) {
    if (argc > 1)
        return raise(SIGSTOP), 7;
    children(argv[0]);
    blocking();
    rivals();
    wild_arguments();
    mappings();
    own_files(argv[0]);
    puts("done");
}
