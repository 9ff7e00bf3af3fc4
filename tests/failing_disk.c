/* Preloaded by test_faults.py. Counts the writes, renames and links under FAULT_ROOT, across all
   processes, in the file FAULT_COUNTER. Call number FAULT_AT fails as on a full disk (a write gets
   half its bytes out first) or, with FAULT_FLIP, writes one wrong bit and reports success. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static long *counter;

__attribute__((constructor)) static void map_counter(void) {
    int file = open(getenv("FAULT_COUNTER"), O_RDWR);
    counter = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

static int is_doomed(const char *path) {
    const char *root = getenv("FAULT_ROOT");
    if (strncmp(path, root, strlen(root))) return 0;
    return __sync_add_and_fetch(counter, 1) == atol(getenv("FAULT_AT"));
}

ssize_t write(int file, const void *data, size_t size) {
    ssize_t (*real)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) < 0 || !is_doomed(path)) return real(file, data, size);
    if (getenv("FAULT_FLIP")) {
        char *copy = memcpy(malloc(size), data, size);
        copy[size - 1] ^= 1;
        return real(file, copy, size);
    }
    real(file, data, size / 2);
    errno = ENOSPC;
    return -1;
}

#define DOOMABLE(name)                                                \
    int name(const char *from, const char *to) {                      \
        int (*real)(const char *, const char *) = dlsym(RTLD_NEXT, #name); \
        if (!is_doomed(to)) return real(from, to);                    \
        errno = ENOSPC;                                               \
        return -1;                                                    \
    }

DOOMABLE(rename)
DOOMABLE(link)
