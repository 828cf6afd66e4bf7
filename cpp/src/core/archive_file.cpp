// Reading and writing a model file, so that neither a crash nor another process sees half of one.

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <thread>

#include "core/archive.hpp"
#include "core/memory.hpp"
#include "echogate/core/random.hpp"

#ifdef _WIN32
#include <io.h>

#include "core/windows_api.hpp"
#else
#include <unistd.h>
#endif

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

namespace fs = std::filesystem;

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

constexpr const char* cannot_save = "cannot save the model";
constexpr const char* cannot_read = "cannot read the model";

void check_io(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(action, path, {errno, std::generic_category()});
}

#ifdef _WIN32

/// Windows refuses to replace a file that is open, or to open one that is being replaced. Either
/// soon passes, so this repeats a refused `attempt` for up to two seconds.
template <class Attempt>
bool when_unlocked(const Attempt& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (!attempt()) {
    const DWORD cause = GetLastError();
    const bool refused = cause == ERROR_ACCESS_DENIED || cause == ERROR_SHARING_VIOLATION;
    if (!refused || std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

std::FILE* create_successor(const fs::path& draft, const fs::path& /*target*/) {
  const int file =
      _wopen(draft.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
  return file < 0 ? nullptr : _fdopen(file, "wb");
}

bool reach_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }

void rename_durably(const fs::path& draft, const fs::path& target) {
  const DWORD manner = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
  if (when_unlocked([&] { return MoveFileExW(draft.c_str(), target.c_str(), manner); })) return;
  throw fs::filesystem_error(cannot_save, target,
                             {static_cast<int>(GetLastError()), std::system_category()});
}

#else

template <class Attempt>
bool when_unlocked(const Attempt& attempt) {
  return attempt();
}

/// Creates `draft` with the owner and permissions of `target`, as far as this user and this mount
/// can give them. What fails leaves the draft more private than the target, never less.
std::FILE* create_successor(const fs::path& draft, const fs::path& target) {
  struct stat old{};
  const bool replaces = stat(target.c_str(), &old) == 0;
  const int file =
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (file < 0) return nullptr;
  if (replaces) {
    const bool same_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                            fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
    // Another group gets only what everyone had.
    const mode_t for_everyone = (old.st_mode & S_IRWXO) << 3;
    fchmod(file, old.st_mode & (same_group ? 0777 : 0707 | for_everyone));
  }
  return fdopen(file, "wb");
}

bool reach_disk(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS, fsync stops at the drive's cache.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;  // some mounts cannot
}

bool reach_disk(std::FILE* file) { return reach_disk(fileno(file)); }

/// A name is part of its folder, so the folder has to reach the disk too.
void rename_durably(const fs::path& draft, const fs::path& target) {
  check_io(std::rename(draft.c_str(), target.c_str()) == 0, cannot_save, target);
  const OpenFile folder(std::fopen(target.parent_path().c_str(), "r"), &std::fclose);
  check_io(!folder || reach_disk(folder.get()), cannot_save, target);  // it may be write-only
}

#endif

/// Where `path` leads through links, whether or not a file is there yet.
fs::path destination_of(const fs::path& path) {
  // `status` throws on a cycle of links, so the loop below ends.
  require(!fs::is_other(fs::status(path)), cannot_save, ": ", path, " is not a regular file");
  fs::path target = fs::absolute(path);
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  return target;
}

void write_draft(const fs::path& draft, const fs::path& target, const std::string& bytes) {
  const OpenFile file(create_successor(draft, target), &std::fclose);
  check_io(file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
               std::fflush(file.get()) == 0 && reach_disk(file.get()),
           cannot_save, target);
}

}  // namespace

void replace_file(const fs::path& path, const std::string& bytes) {
  const fs::path target = destination_of(path);
  const fs::path draft = target.parent_path() / join(".echogate-", resolve_seed({}), ".tmp");
  try {
    write_draft(draft, target, bytes);
    rename_durably(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

void write_model_file(const fs::path& path, const Value& value) {
  replace_file(path, encode(value));
}

Value read_model_file(const fs::path& path) {
  std::error_code ignored;  // opening reports it
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status) || fs::is_other(status)) {
    const auto cause = fs::is_other(status) ? std::errc::not_supported : std::errc::is_a_directory;
    throw fs::filesystem_error(cannot_read, path, std::make_error_code(cause));
  }
  // The size is that of the open file, as a save may put another at this path at any time.
  std::ifstream file;
  const auto open_at_end = [&] {
    file.open(path, std::ios::binary | std::ios::ate);
    return file.is_open();
  };
  check_io(when_unlocked(open_at_end), cannot_read, path);
  const std::streamoff size = file.tellg();
  require_memory(2 * static_cast<double>(size), "reading the model file");
  std::string bytes(size, '\0');
  check_io(file.seekg(0).read(bytes.data(), size).good(), cannot_read, path);
  file.close();
  return decode(bytes);
}

}}
