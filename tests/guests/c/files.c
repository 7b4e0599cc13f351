/* Files, mappings, sockets and child processes. It works in the current directory. */
#include "check.h"
#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>

static char text[100];

static void files(int all) {
    struct stat64 status;
    struct statfs64 volume;
    CHECK(mkdir("folder", 0700) == 0 && symlink("loop", "folder/loop") == 0);
    FAILS(open("folder/loop", O_RDONLY), ELOOP);
    FAILS(rmdir("folder"), ENOTEMPTY);
    int fd = open64("folder/file", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FAILS(open("folder/file", O_RDONLY | O_DIRECTORY), ENOTDIR);
    CHECK(writev(fd, (struct iovec[]){{"hello, ", 7}, {"world", 5}}, 2) == 12);
    CHECK(pwrite64(fd, "far", 3, 5LL << 30) == 3 && lseek64(fd, 0, SEEK_END) == (5LL << 30) + 3);
    CHECK(futimens(fd, (struct timespec[]){{1, 2}, {3, 4}}) == 0 && fstat64(fd, &status) == 0);
    printf("size %lld, mode %o, links %d, time %ld\n", (long long)status.st_size, status.st_mode,
           (int)status.st_nlink, (long)status.st_mtime);
    CHECK(fstatfs64(fd, &volume) == 0 && volume.f_namelen == 255);
    CHECK(ftruncate64(fd, 8192) == 0 && fcntl(fd, F_GETFD) == FD_CLOEXEC);
    CHECK(fcntl(fd, F_SETFL, O_APPEND) == 0 && (fcntl(fd, F_GETFL) & (O_APPEND | O_NONBLOCK)) == O_APPEND);

    char *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    shared[0] = 'j';
    CHECK((shared = mremap(shared, 4096, 8192, MREMAP_MAYMOVE)) != MAP_FAILED);
    shared[4096] = '!';
    CHECK(msync(shared, 8192, MS_SYNC) == 0 && pread(fd, text, 12, 0) == 12 && pread(fd, text + 12, 1, 4096) == 1);
    puts(text);

    int entries = 0;
    DIR *folder = opendir("folder");
    for (errno = 0; readdir(folder);)
        entries++;
    CHECK(!all || (entries == 4 && errno == 0));
    CHECK(unlink("folder/loop") == 0 && rename("folder/file", "file") == 0 && rmdir("folder") == 0);
}

static void processes(void) {
    int status, ends[2], fd = open("file", O_RDWR);
    int *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct flock lock = {.l_type = F_WRLCK, .l_start = 5, .l_len = 7};
    CHECK(pipe(ends) == 0 && fcntl(fd, F_SETLK, &lock) == 0 && fflush(stdout) == 0);
    pid_t child = fork();
    if (child == 0) {
        static char flood[200000];
        CHECK(fcntl(fd, F_GETLK, &lock) == 0 && lock.l_pid == getppid() && lock.l_len == 7);
        *shared = 11;
        CHECK(write(ends[1], flood, sizeof flood) == sizeof flood);
        CHECK(fcntl(fd, F_SETLKW, &lock) == 0);
        raise(SIGUSR2);
    }
    long total = 0;
    static char chunk[4096];
    while (total < 200000)
        total += read(ends[0], chunk, sizeof chunk);
    CHECK(waitpid(child, &status, WNOHANG) == 0 && close(fd) == 0 && waitpid(child, &status, 0) == child);
    printf("shared %d, signal %s\n", *shared, sigabbrev_np(WTERMSIG(status)));
    FAILS(wait(NULL), ECHILD);
    printf("the shell exits with %d\n", WEXITSTATUS(system("exit 5")));
}

static void sockets(void) {
    int pair[2], ends[2], value;
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, pair) == 0 && pipe(ends) == 0);
    FAILS(read(pair[1], text, 1), EAGAIN);
    union { struct cmsghdr header; char bytes[CMSG_SPACE(sizeof(int))]; } control = {
        {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {
        .msg_iov = &(struct iovec){text, 3}, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &ends[1], sizeof(int));
    CHECK(sendmsg(pair[0], &message, 0) == 3 && close(ends[1]) == 0 && recvmsg(pair[1], &message, 0) == 3);
    memcpy(&value, CMSG_DATA(&control.header), sizeof(int));
    CHECK(write(value, "passed", 6) == 6 && ioctl(ends[0], FIONREAD, &value) == 0);
    printf("%d bytes through the passed descriptor\n", value);

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(client, (void *)&address, sizeof address) == 0);
    int server = accept(listener, NULL, NULL);
    CHECK(getsockopt(server, SOL_SOCKET, SO_TYPE, &value, &(socklen_t){sizeof value}) == 0 && value == SOCK_STREAM);
    CHECK(setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000}, sizeof(struct timeval)) == 0);
    FAILS(recv(server, text, 1, 0), EAGAIN);

    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(server, &readable);
    FD_SET(client, &readable);
    CHECK(send(client, "x", 1, 0) == 1 && select(server + 1, &readable, NULL, NULL, NULL) == 1);
    CHECK(FD_ISSET(server, &readable) && !FD_ISSET(client, &readable));

    int epoll = epoll_create1(0), counter = eventfd(3, 0);
    struct epoll_event events[2] = {{EPOLLIN, {.u64 = 0x1122334455667788}}, {EPOLLIN, {.u64 = 0x1122334455667788}}};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, server, events) == 0 && epoll_ctl(epoll, EPOLL_CTL_ADD, counter, events) == 0);
    memset(events, 0, sizeof events);
    eventfd_t amount;
    CHECK(epoll_wait(epoll, events, 2, -1) == 2 && eventfd_write(counter, 4) == 0 && eventfd_read(counter, &amount) == 0);
    printf("epoll %llx, counter %d\n", (long long)events[1].data.u64, (int)amount);
}

static void terminal(void) {
    struct termios modes;
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(master >= 0 && unlockpt(master) == 0);
    int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
    CHECK(isatty(slave) && ioctl(master, TIOCSWINSZ, &size) == 0 && ioctl(slave, TIOCGWINSZ, &size) == 0);
    CHECK(tcgetattr(slave, &modes) == 0 && (modes.c_lflag & ICANON) && (modes.c_oflag & ONLCR));
    printf("%d columns, end of file %d\n", size.ws_col, modes.c_cc[VEOF]);
    cfmakeraw(&modes);
    CHECK(tcsetattr(slave, TCSANOW, &modes) == 0 && write(master, "k", 1) == 1 && read(slave, text, 9) == 1);
}

int main(int argc, char **argv) {
    files(ALL);
    processes();
    sockets();
    terminal();
}
