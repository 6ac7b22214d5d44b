// Finds each key's slot in a table with linear probing, or -1. Zero marks an empty slot.
#include "portable.h"

KERNEL hash_lookup(const unsigned *table, const unsigned *keys, int *slots, unsigned size) {
  unsigned key = keys[thread_index()], slot = key * 2654435761u % size;
  while (table[slot] != key && table[slot] != 0) slot = slot + 1 == size ? 0 : slot + 1;
  slots[thread_index()] = table[slot] ? slot : -1;
}
