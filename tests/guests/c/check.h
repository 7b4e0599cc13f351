/* What the C guests share. They check themselves against POSIX and Linux's manual pages. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (printf("%s:%d: not %s (errno %d)\n", __FILE__, __LINE__, #condition, errno), exit(1)))

#define FAILS(call, error) CHECK((errno = 0, (long)(call) == -1 && errno == (error)))

/* In main: whether to make the checks that qemu-user fails on some port. */
#define ALL (argc > 1 && strcmp(argv[1], "all") == 0)
