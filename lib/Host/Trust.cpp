//===- Trust.cpp - Who may write a file -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Trust.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

using namespace onnxcc;

/// Many systems give each user a group of that name, and let it write.
static bool isOwnGroup(gid_t number) {
  char userText[4096], groupText[4096];
  passwd user, *foundUser = nullptr;
  group entry, *foundGroup = nullptr;
  getpwuid_r(geteuid(), &user, userText, sizeof userText, &foundUser);
  getgrgid_r(number, &entry, groupText, sizeof groupText, &foundGroup);
  // Containers put strangers in root's group.
  return number != 0 && foundUser && foundGroup && user.pw_gid == number &&
         llvm::StringRef(user.pw_name) == entry.gr_name && !entry.gr_mem[0];
}

bool host::isTrusted(const Path &path, bool above) {
  struct stat status, root;
  if (lstat(path.c_str(), &status) || S_ISLNK(status.st_mode) ||
      stat("/", &root))
    return false;
  // In a user namespace, the administrator has another number.
  if (status.st_uid != geteuid() && status.st_uid != 0 &&
      !(above && status.st_uid == root.st_uid))
    return false;
  if (above && (status.st_mode & S_ISVTX))
    return true;
  if (status.st_mode & S_IWOTH)
    return false;
  return !(status.st_mode & S_IWGRP) ||
         (isOwnGroup(status.st_gid) &&
          getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) < 0);
}
