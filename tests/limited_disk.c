/* Preloaded by test_file_systems.py: a file system whose locks fail with the number in LOCK_ERROR,
   and which cannot flush a folder. Each refusal adds a letter to the file REFUSALS. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int refuse(const char *letter, int error) {
    int file = open(getenv("REFUSALS"), O_WRONLY | O_APPEND | O_CREAT, 0666);
    write(file, letter, 1);
    close(file);
    errno = error;
    return -1;
}

int flock(int file, int operation) { return refuse("l", atoi(getenv("LOCK_ERROR"))); }

int fsync(int file) {
    int (*real)(int) = dlsym(RTLD_NEXT, "fsync");
    struct stat status;
    return !fstat(file, &status) && S_ISDIR(status.st_mode) ? refuse("f", EINVAL) : real(file);
}
