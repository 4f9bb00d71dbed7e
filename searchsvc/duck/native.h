// What the Go bindings cannot do: catch C++ exceptions, and meter DuckDB's allocations.
#ifndef OPENWIT_NATIVE_H
#define OPENWIT_NATIVE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Puts the allocators of a client context's database under the ceiling. False if they are not
// laid out as expected.
bool openwit_meter_allocators(void *client_context);

// Moves the ceiling, which all databases of the process share.
void openwit_move_ceiling(int64_t bytes);

bool openwit_over_ceiling(void);

// Makes text, which is too long to be inlined, the first string of a vector. False if there is no
// memory for it.
bool openwit_assign_text(void *vector, const void *text, uint64_t length);

#ifdef __cplusplus
}
#endif

#endif
