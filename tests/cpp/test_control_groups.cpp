// Each test lays out the files that Linux shows in one setting, under a folder of its own.

#include <fstream>

#include "check.hpp"
#include "core/control_groups.hpp"

using namespace echogate;

namespace {

GroupLimits limits_among(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = "control_groups";
  std::filesystem::remove_all(root);
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content << '\n';
  }
  return read_group_limits(root);
}

const std::string version_2_mounts =
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
    "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate";

}  // namespace

TEST(a_container_limits_its_own_root_group) {
  const GroupLimits limits = limits_among({{"proc/self/mountinfo", version_2_mounts},
                                           {"proc/self/cgroup", "0::/"},
                                           {"sys/fs/cgroup/memory.max", "536870912"},
                                           {"sys/fs/cgroup/cpu.max", "150000 100000"}});
  CHECK(limits.memory_bytes == 536870912 && limits.cpus == 1.5);
}

TEST(the_tightest_ancestor_limits_a_service) {
  const GroupLimits limits =
      limits_among({{"proc/self/mountinfo", version_2_mounts},
                    {"proc/self/cgroup", "0::/a.slice/b.service"},
                    {"sys/fs/cgroup/a.slice/memory.max", "1000"},
                    {"sys/fs/cgroup/a.slice/cpu.max", "max 100000"},
                    {"sys/fs/cgroup/a.slice/b.service/memory.max", "2000"},
                    {"sys/fs/cgroup/a.slice/b.service/cpu.max", "40000 10000"},
                    {"sys/fs/cgroup/a.slice/other.service/memory.max", "10"}});
  CHECK(limits.memory_bytes == 1000 && limits.cpus == 4);
}

TEST(version_1_has_a_group_for_each_controller) {
  const GroupLimits limits = limits_among(
      {{"proc/self/mountinfo",
        "40 36 0:36 / /cg/memory rw - cgroup cgroup rw,memory\n"
        "41 36 0:37 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct"},
       {"proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/user"},
       {"cg/memory/memory.limit_in_bytes", "9223372036854771712"},
       {"cg/memory/slurm/job_7/memory.limit_in_bytes", "4096"},
       {"cg/cpu/cpu.cfs_quota_us", "-1"},
       {"cg/cpu/cpu.cfs_period_us", "100000"},
       {"cg/cpu/other/cpu.cfs_quota_us", "100000"},
       {"cg/cpu/other/cpu.cfs_period_us", "100000"},
       {"cg/cpu/user/cpu.cfs_quota_us", "200000"},
       {"cg/cpu/user/cpu.cfs_period_us", "100000"}});
  CHECK(limits.memory_bytes == 4096 && limits.cpus == 2);
}

TEST(a_container_may_mount_only_its_part_of_the_hierarchy) {
  const GroupLimits limits = limits_among(
      {{"proc/self/mountinfo", "40 36 0:36 /docker/1f /cg/memory ro - cgroup cgroup rw,memory"},
       {"proc/self/cgroup", "4:memory:/docker/1f/worker"},
       {"cg/memory/memory.limit_in_bytes", "8192"},
       {"cg/memory/worker/memory.limit_in_bytes", "4096"}});
  CHECK(limits.memory_bytes == 4096 && std::isinf(limits.cpus));
}

TEST(a_system_without_control_groups_has_no_limits) {
  const GroupLimits limits = limits_among({});
  CHECK(std::isinf(limits.memory_bytes) && std::isinf(limits.cpus));
}
