// Preloaded into `nexa`, this kills it with SIGKILL at one commit of its store. KILL_BEFORE_COMMIT=N strikes
// as the Nth commit first touches the write-ahead log, and KILL_AFTER_COMMIT=N as soon as it is complete,
// which is when the store writes the second slot of its high-water mark.

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int has_suffix(int descriptor, const char* suffix) {
  char link[64];
  char path[4096];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const ssize_t length = readlink(link, path, sizeof path);
  const ssize_t wanted = (ssize_t)strlen(suffix);
  return length >= wanted && memcmp(path + length - wanted, suffix, wanted) == 0;
}

static void die_if(const char* variable, int commit) {
  const char* wanted = getenv(variable);
  if (wanted != NULL && atoi(wanted) == commit) kill(getpid(), SIGKILL);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
  static int commits = 0;
  // A file that ends in `.db` is the program's own database.
  if (has_suffix(descriptor, "-wal") && !has_suffix(descriptor, ".db-wal")) die_if("KILL_BEFORE_COMMIT", commits + 1);
  if (offset > 0 && has_suffix(descriptor, "-mark")) die_if("KILL_AFTER_COMMIT", ++commits);
  return syscall(SYS_pwrite64, descriptor, bytes, count, offset);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  return pwrite64(descriptor, bytes, count, offset);
}
