#include <cerrno>
#include <cstdio>
#include <fstream>

#include "core/archive.hpp"
#include "core/memory.hpp"
#include "echogate/core/random.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

namespace fs = std::filesystem;

void check_io(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(action, path, {errno, std::generic_category()});
}

/// Writes a new file and waits until it has reached the disk. It takes the permissions of the
/// file that it is to replace, before it has any content.
void write_durably(const fs::path& path, const std::string& bytes, const fs::path& replaced) {
#ifdef _WIN32
  std::FILE* const opened = _wfopen(path.c_str(), L"wbx");
  const auto sync = [](std::FILE* file) { return _commit(_fileno(file)); };
#else
  std::FILE* const opened = std::fopen(path.c_str(), "wbx");
  const auto sync = [](std::FILE* file) { return fsync(fileno(file)); };
#endif
  check_io(opened != nullptr, "cannot save the model", replaced);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(opened, &std::fclose);
  if (fs::exists(replaced)) fs::permissions(path, fs::status(replaced).permissions());
  check_io(std::fwrite(bytes.data(), 1, bytes.size(), opened) == bytes.size() &&
               std::fflush(opened) == 0 && sync(opened) == 0,
           "cannot save the model", replaced);
}

}  // namespace

void replace_file(const fs::path& path, const std::string& bytes) {
  const fs::path target = fs::weakly_canonical(path);  // write through a link, not over it
  require(!fs::is_other(target), "cannot save the model: ", path, " is not a regular file");
  const fs::path draft = target.parent_path() / join(".echogate-", resolve_seed({}), ".tmp");
  try {
    write_durably(draft, bytes, target);
    fs::rename(draft, target);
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
  const auto size = fs::file_size(path);
  require_memory(2 * static_cast<double>(size), "reading the model file");
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  check_io(file.read(bytes.data(), size_of(bytes)).good(), "cannot read the model", path);
  return decode(bytes);
}

}}
