#pragma once

#include <filesystem>
#include <limits>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What a container, systemd or a batch scheduler allows this process. Infinity is no limit.
struct GroupLimits {
  double memory_bytes = std::numeric_limits<double>::infinity();
  double cpus = std::numeric_limits<double>::infinity();  ///< CPU seconds in each second
};

/// The tightest limits among the process's Linux control groups, of version 1 or 2, and their
/// ancestors. `root` is the folder that holds `proc`; other systems have none, and so no limits.
GroupLimits read_group_limits(const std::filesystem::path& root = "/");

}}
