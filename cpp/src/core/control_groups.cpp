#include "core/control_groups.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

namespace fs = std::filesystem;

/// Tightens `limits` by those of one group. Version 2 writes "max" for no limit, and version 1
/// writes -1 or a huge number.
void apply_group(const fs::path& folder, GroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    double bytes = 0;
    std::ifstream(folder / name) >> bytes;
    if (bytes > 0) limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  }
  double quota = 0;
  double period = 0;
  std::ifstream(folder / "cpu.max") >> quota >> period;
  std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
  std::ifstream(folder / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) limits.cpus = std::min(limits.cpus, quota / period);
}

/// The process's group in the hierarchy that was mounted with these options. Each line of
/// `listing` is "number:controllers:group", and that of version 2 names no controllers.
fs::path own_group(const fs::path& listing, bool version_2, const std::string& options) {
  std::ifstream lines(listing);
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    const bool mounted = ("," + options + ",").find("," + controllers + ",") != std::string::npos;
    if (version_2 ? controllers.empty() : mounted) return group;
  }
  return {};
}

}  // namespace

GroupLimits read_group_limits(const fs::path& root) {
  GroupLimits limits;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // A line is "id parent device top folder ... - type source options", where `top` is the group
    // that appears at `folder`. In a container it is often the container's own.
    std::istringstream text(line);
    const std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
    if (words.size() < 10) continue;
    const std::string& type = words[words.size() - 3];
    if (type != "cgroup" && type != "cgroup2") continue;

    fs::path folder = root / fs::path(words[4]).relative_path();
    apply_group(folder, limits);
    const fs::path group = own_group(root / "proc/self/cgroup", type == "cgroup2", words.back());
    for (const fs::path& name : group.lexically_relative(words[3])) {
      if (name == "..") break;
      apply_group(folder /= name, limits);
    }
  }
  return limits;
}

}}
