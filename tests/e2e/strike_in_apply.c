// Preloaded into `nexa`, this sends it the signal STRIKE_WITH (default: SIGKILL) in the middle of changing files.
//
// STRIKE_AT=N strikes at the Nth of these moments: halfway through writing a new file, at each sync, which
// follows every change to a folder, and as soon as each commit of the store is complete.
// STRIKE_AT="link NAME" or "move NAME" strikes just before that is done to the file of that name.

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void strike_if(const char* moment) {
  const char* wanted = getenv("STRIKE_AT");
  const char* number = getenv("STRIKE_WITH");
  if (wanted != NULL && strcmp(wanted, moment) == 0) raise(number != NULL ? atoi(number) : SIGKILL);
}

static void pass_moment(void) {
  static int moments = 0;
  char text[16];
  snprintf(text, sizeof text, "%d", __atomic_add_fetch(&moments, 1, __ATOMIC_SEQ_CST));
  strike_if(text);
}

static void pass_action(const char* action, const char* name) {
  char text[512];
  snprintf(text, sizeof text, "%s %s", action, name);
  strike_if(text);
}

static int is_named(int descriptor, const char* part) {
  char link[64];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, part) != NULL;
}

ssize_t write(int descriptor, const void* bytes, size_t count) {
  if (count < 2 || !is_named(descriptor, "/.nexa-write-")) return syscall(SYS_write, descriptor, bytes, count);
  const ssize_t written = syscall(SYS_write, descriptor, bytes, count - 1);
  pass_moment();
  return written;
}

// A kill loses nothing that is unsynced, so this need not wait for the disk.
int fsync(int descriptor) {
  if (!is_named(descriptor, "/.nexa/")) pass_moment();
  return 0;
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
  if (offset > 0 && is_named(descriptor, ".sqlite3-mark")) pass_moment();
  return syscall(SYS_pwrite64, descriptor, bytes, count, offset);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  return pwrite64(descriptor, bytes, count, offset);
}

int linkat(int folder, const char* name, int new_folder, const char* new_name, int flags) {
  pass_action("link", new_name);
  return (int)syscall(SYS_linkat, folder, name, new_folder, new_name, flags);
}

int renameat2(int folder, const char* name, int new_folder, const char* new_name, unsigned flags) {
  pass_action("move", name);
  return (int)syscall(SYS_renameat2, folder, name, new_folder, new_name, flags);
}
