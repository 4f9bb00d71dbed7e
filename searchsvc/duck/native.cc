// DuckDB's memory_limit covers its sorts, joins and hash tables, but not the values that functions
// such as repeat(), lpad() and range() build, nor the state of some aggregates. One such query
// would take the process, and ingest with it. So every allocation is counted here, and a large one
// that would pass the ceiling fails, which DuckDB reports as that query's error.

#include "native.h"

#include <atomic>
#include <cstdlib>
#include <new>

#ifdef __linux__
#include <malloc.h>
#endif

// The C API has no way to supply an allocator. These declarations mirror as much of DuckDB's own as
// is needed to replace its functions, and meter() checks them against the library.
namespace duckdb {
class ClientContext;
struct PrivateAllocatorData;

class Allocator {
public:
  static Allocator &DefaultAllocator();
  static Allocator &Get(ClientContext &);
  static uint8_t *DefaultAllocate(PrivateAllocatorData *, uint64_t);
  static void DefaultFree(PrivateAllocatorData *, uint8_t *, uint64_t);
  static uint8_t *DefaultReallocate(PrivateAllocatorData *, uint8_t *, uint64_t, uint64_t);

  decltype(&DefaultAllocate) allocate;
  decltype(&DefaultFree) free;
  decltype(&DefaultReallocate) reallocate;
};
} // namespace duckdb

extern "C" void duckdb_unsafe_vector_assign_string_element_len(void *, uint64_t, const void *, uint64_t);

namespace {

using duckdb::Allocator;
using duckdb::PrivateAllocatorData;

// Smaller allocations never fail, as DuckDB makes them where it cannot handle an exception. A query
// that passes the ceiling by those is interrupted instead.
constexpr uint64_t kRefusable = 1 << 20;

// A thread reports its allocations in steps of this size, to keep the counter's cache line quiet.
constexpr int64_t kStep = 256 << 10;

// What DuckDB may allocate beside the memory limits of its databases: for its own catalog, for
// vectors in flight and for results not yet fetched.
constexpr int64_t kSlack = 256 << 20;

std::atomic<int64_t> ceiling{kSlack}, used;
thread_local int64_t unreported;

void count(int64_t bytes) {
  unreported += bytes;
  if (unreported > kStep || unreported < -kStep) {
    used.fetch_add(unreported, std::memory_order_relaxed);
    unreported = 0;
  }
}

void check(uint64_t size) {
  if (size < kRefusable) return;
  int64_t room = ceiling.load(std::memory_order_relaxed) - used.load(std::memory_order_relaxed);
  if (room < 0 || size > uint64_t(room)) throw std::bad_alloc();
}

uint8_t *meteredAllocate(PrivateAllocatorData *data, uint64_t size) {
  check(size);
  uint8_t *block = Allocator::DefaultAllocate(data, size);
  if (block) count(size);
  return block;
}

void meteredFree(PrivateAllocatorData *data, uint8_t *block, uint64_t size) {
  count(-int64_t(size));
  Allocator::DefaultFree(data, block, size);
}

uint8_t *meteredReallocate(PrivateAllocatorData *data, uint8_t *block, uint64_t before, uint64_t size) {
  if (size > before) check(size - before);
  block = Allocator::DefaultReallocate(data, block, before, size);
  if (block) count(int64_t(size) - int64_t(before));
  return block;
}

bool meter(Allocator &allocator) {
  if (allocator.allocate != Allocator::DefaultAllocate || allocator.free != Allocator::DefaultFree ||
      allocator.reallocate != Allocator::DefaultReallocate) {
    return false;
  }
  allocator.allocate = meteredAllocate;
  allocator.free = meteredFree;
  allocator.reallocate = meteredReallocate;
  return true;
}

} // namespace

#ifdef __linux__
// The standard library's array and nothrow forms come through these.
void *operator new(std::size_t size) {
  check(size);
  void *block = std::malloc(size ? size : 1);
  if (!block) throw std::bad_alloc();
  count(malloc_usable_size(block));
  return block;
}

void operator delete(void *block) noexcept {
  count(-int64_t(malloc_usable_size(block)));
  std::free(block);
}

void operator delete(void *block, std::size_t) noexcept { operator delete(block); }
#endif

bool openwit_meter_allocators(void *client_context) {
  static const bool shared = meter(Allocator::DefaultAllocator());
  // The C API's client context holds only a reference to the C++ one.
  return shared && meter(Allocator::Get(**static_cast<duckdb::ClientContext **>(client_context)));
}

void openwit_move_ceiling(int64_t bytes) { ceiling += bytes; }

bool openwit_over_ceiling(void) { return used > ceiling; }

bool openwit_assign_text(void *vector, const void *text, uint64_t length) {
  try {
    duckdb_unsafe_vector_assign_string_element_len(vector, 0, text, length);
    return true;
  } catch (...) {
    return false;
  }
}
