// Preloaded, it prints the inode of each file that is flushed, and each rename.
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int fsync(int fd) {
  struct stat status;
  fstat(fd, &status);
  dprintf(STDOUT_FILENO, "%lu\n", status.st_ino);
  return 0;
}

int rename(const char *from, const char *to) {
  dprintf(STDOUT_FILENO, "rename\n");
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
