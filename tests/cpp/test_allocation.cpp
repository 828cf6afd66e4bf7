// Counts at the level of malloc, which Eigen calls directly and operator new calls in turn.

#include <atomic>

#include "check.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

std::atomic<long> allocations = 0;

long allocations_in(const std::function<void()>& action) {
  const long before = allocations;
  action();
  return allocations - before;
}

}  // namespace

// A sanitizer brings its own malloc, and a hook that it calls. Otherwise glibc's is wrapped.
#ifdef SANITIZED
extern "C" void __sanitizer_malloc_hook(const volatile void*, std::size_t) { ++allocations; }
#else
#define COUNTED(name, parameters, call) \
  extern "C" void* name parameters noexcept { return ++allocations, call; }

extern "C" void* __libc_malloc(std::size_t);
extern "C" void* __libc_calloc(std::size_t, std::size_t);
extern "C" void* __libc_realloc(void*, std::size_t);
extern "C" void* __libc_memalign(std::size_t, std::size_t);
COUNTED(malloc, (std::size_t size), __libc_malloc(size))
COUNTED(calloc, (std::size_t count, std::size_t size), __libc_calloc(count, size))
COUNTED(realloc, (void* block, std::size_t size), __libc_realloc(block, size))
COUNTED(aligned_alloc, (std::size_t step, std::size_t size), __libc_memalign(step, size))

extern "C" int posix_memalign(void** block, std::size_t step, std::size_t size) noexcept {
  *block = aligned_alloc(step, size);
  return *block != nullptr ? 0 : ENOMEM;
}
#endif

TEST(the_counter_sees_eigen_and_both_kinds_of_new) {
  const Stream stream = fitted_esn(seeded(10)).stream();
  CHECK(allocations_in([&] { stream.state(); }) == 1);
  static void* volatile block;
  CHECK(allocations_in([] { block = operator new(8); }) == 1);
  operator delete(block);
  CHECK(allocations_in([] { block = operator new(8, std::align_val_t{64}); }) == 1);
  operator delete(block, std::align_val_t{64});
}

TEST(a_step_allocates_nothing) {
  const Matrix X = noise(20, 2, 1);
  const Eigen::MatrixXd column_major = X;
  for (const auto& [name, options] : esn_variants(150)) {
    const ESN model = fitted_esn(options);
    if (std::holds_alternative<GRNReadout>(options.readout)) {
      const Index networks_inputs = model.fitted().members[0].readout.linear.weights.rows() - 1;
      CHECK(networks_inputs > 0);
    }
    Stream stream = model.stream();
    const long count = allocations_in([&] {
      for (Index step = 0; step < X.rows(); ++step) {
        stream.step(X.row(step));
        stream.step(column_major.row(step));
        stream.step(Eigen::Vector2d(0.5, 9));  // novel, so that the guard acts
        stream.coast(Eigen::Vector2d(0.5, std::nan("")));
        stream.coast();
      }
      stream.reset();
    });
    check::that(count == 0, join(name, " allocated ", count, " times"), __LINE__);
  }
}
