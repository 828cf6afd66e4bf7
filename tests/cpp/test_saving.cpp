// How a model file meets the file system: other processes, links, owners and odd mounts.

#include <atomic>
#include <future>

#include "check.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

namespace fs = std::filesystem;

fs::path empty_folder() {
  fs::remove_all("saving");
  fs::create_directory("saving");
  return fs::absolute("saving");
}

void save_text(const fs::path& path, const std::string& text) {
  write_model_file(path, Value::of(text));
}

std::string load_text(const fs::path& path) { return read_model_file(path).as<std::string>(); }

}  // namespace

TEST(a_load_during_a_save_gets_one_whole_file) {
  const fs::path path = empty_folder() / "model";
  const std::array<std::string, 2> texts{"short", std::string(5000, 'x')};
  save_text(path, texts[0]);
  auto saves = std::async(std::launch::async, [&] {
    for (int round = 0; round < 200; ++round) save_text(path, texts[round % 2]);
  });
  while (saves.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    const std::string text = load_text(path);
    CHECK(text == texts[0] || text == texts[1]);
  }
  saves.get();
}

TEST(a_folder_is_no_model_file) {
  const fs::path folder = empty_folder();
  fs::create_directory(folder / "inner");
  CHECK_THROWS(std::system_error, "cannot read", load_text(folder));
  CHECK_THROWS(std::system_error, "cannot save", save_text(folder / "inner", "text"));
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 1);
}

TEST(a_name_may_have_spaces_and_any_letters) {
  const fs::path path = empty_folder() / U"mod\u00e8le \u4e00.echogate";
  save_text(path, "text");
  CHECK(load_text(path) == "text");
}

#ifdef __linux__

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

std::atomic<bool> mount_is_limited = false;
std::atomic<int> folders_synced = 0;

int refuse_with(int cause) {
  errno = cause;
  return -1;
}

struct stat status_of(const fs::path& path) {
  struct stat status{};
  CHECK(stat(path.c_str(), &status) == 0);
  return status;
}

}  // namespace

// These stand in for the C library's, to watch the calls and to play a mount that lacks them.
extern "C" int fchmod(int file, mode_t mode) noexcept {
  return mount_is_limited ? refuse_with(EPERM) : syscall(SYS_fchmod, file, mode);
}

extern "C" int fchown(int file, uid_t owner, gid_t group) noexcept {
  return mount_is_limited ? refuse_with(EPERM) : syscall(SYS_fchown, file, owner, group);
}

extern "C" int fsync(int file) {
  if (fs::is_directory(join("/proc/self/fd/", file))) ++folders_synced;
  return mount_is_limited ? refuse_with(EINVAL) : syscall(SYS_fsync, file);
}

TEST(a_save_syncs_the_folder) {
  const int before = folders_synced;
  save_text(empty_folder() / "model", "text");
  CHECK(folders_synced == before + 1);
}

TEST(a_save_works_on_a_mount_without_permissions_or_sync) {
  const fs::path path = empty_folder() / "model";
  save_text(path, "old");
  mount_is_limited = true;
  save_text(path, "new");
  mount_is_limited = false;
  CHECK(load_text(path) == "new");
  CHECK((status_of(path).st_mode & 0777) == 0600);
}

TEST(a_save_keeps_the_owner_and_permissions) {
  const fs::path path = empty_folder() / "model";
  save_text(path, "old");
  if (geteuid() == 0) CHECK(chown(path.c_str(), 1234, 5678) == 0);
  CHECK(chmod(path.c_str(), 0640) == 0);
  const struct stat before = status_of(path);
  save_text(path, "new");
  const struct stat after = status_of(path);
  CHECK(after.st_uid == before.st_uid && after.st_gid == before.st_gid);
  CHECK(after.st_mode == before.st_mode);
}

TEST(a_save_writes_through_links_even_to_a_missing_file) {
  const fs::path folder = empty_folder();
  fs::create_directory(folder / "versions");
  fs::create_symlink("versions/latest", folder / "model");
  fs::create_symlink("7", folder / "versions/latest");
  for (const char* text : {"first", "second"}) {
    save_text(folder / "model", text);
    CHECK(load_text(folder / "versions/7") == text);
  }
  fs::create_symlink("cycle", folder / "cycle");
  CHECK_THROWS(std::system_error, "cycle", save_text(folder / "cycle", "text"));
}

TEST(a_pipe_is_neither_replaced_nor_waited_for) {
  const fs::path pipe = empty_folder() / "pipe";
  CHECK(mkfifo(pipe.c_str(), 0600) == 0);
  CHECK_THROWS(std::invalid_argument, "not a regular file", save_text(pipe, "text"));
  CHECK_THROWS(std::system_error, "cannot read", load_text(pipe));
}

#endif
