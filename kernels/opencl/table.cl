// A linear-probing hash table of distinct keys, each beside its value, so that a lookup reads one
// line. Keys in a narrow range are `dense`: their slot is their distance from the smallest.
//
// A free slot holds the key 0. The real key 0 has a slot of its own after all the others, where it
// is stored as 1. The entry after that says whether any key repeats.

typedef struct {
    word key, value;
} __attribute__((aligned(2 * WIDTH))) entry;

#define TABLE_PARAMETERS uint capacity, uint dense, long smallest
#define TABLE capacity, dense, smallest
#define CACHED_SLOTS (1 << 16) // a table this small gains nothing from prefetching

// The slots at which a work-item's rows start to look.
INLINE void find_homes(uint count, __global const word *keys, TABLE_PARAMETERS, uint *slots) {
    FOR_ROWS (item, row, dense ? count : 0) {
        const uint slot = (uint)min((uword)keys[row] - (uword)smallest, (uword)capacity - 1);
        slots[item] = keys[row] ? slot : capacity;
    }
    FOR_ROWS (item, row, dense ? 0 : count) {
        const uint slot = jb_scale(hash_word(keys[row], JB_TABLE_SEED), capacity);
        slots[item] = keys[row] ? slot : capacity;
    }
}

INLINE word stored_key(word key) {
    return key ? key : 1;
}

INLINE uint next_slot(uint slot, uint capacity) {
    return slot + 1 < capacity ? slot + 1 : 0;
}

#if WIDTH == 8 && WIDE_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// Puts a row's key in a slot, if that is free. Returns what the slot held.
INLINE word take_slot(__global entry *entries, uint capacity, uint slot, __global const word *keys,
                      uint row) {
    const word key = stored_key(keys[row]);
#if WIDTH == 4
    return atomic_cmpxchg(&entries[slot].key, 0, key);
#elif WIDE_ATOMICS
    return atom_cmpxchg(&entries[slot].key, 0l, key);
#else
    // The key cannot be swapped in, so the row's number is, in an array that follows the table.
    __global uint *const owners = (__global uint *)(entries + capacity + 2);
    const uint owner = atomic_cmpxchg(owners + slot, 0u, row + 1);
    if (!owner)
        entries[slot].key = key;
    return owner ? stored_key(keys[owner - 1]) : 0;
#endif
}

// Whether a slot that holds `found` is neither free nor the stored key's.
INLINE bool is_taken_by_another(word found, word key) {
    return (found != 0) & (found != key);
}

// Leaves each row's slot in `row_slots`.
KERNEL table_insert(uint count, __global const word *keys, __global const word *carried,
                    TABLE_PARAMETERS, __global entry *entries, __global uint *row_slots) {
    uint slots[ITEMS];
    find_homes(count, keys, TABLE, slots);
    FOR_ROWS (item, row, count)
        FETCH(entries + slots[item]);
    // All the rows try their homes before any waits to learn how that went.
    word met[ITEMS];
    FOR_ROWS (item, row, count)
        met[item] = take_slot(entries, capacity, slots[item], keys, row);
    bool repeated = false;
    FOR_ROWS (item, row, count) {
        while (is_taken_by_another(met[item], stored_key(keys[row]))) {
            slots[item] = next_slot(slots[item], capacity);
            met[item] = take_slot(entries, capacity, slots[item], keys, row);
        }
        repeated |= met[item] != 0;
    }
    FOR_ROWS (item, row, count)
        if (!met[item])
            entries[slots[item]].value = carried[row];
    STORE_ROWS(count, slots, row_slots);
    if (repeated)
        entries[capacity + 1].key = 1;
}

// With a scan between them, these two store each slot's carried words together.
KERNEL count_runs(uint count, __global const uint *row_slots, __global uint *lengths,
                  __global uint *ranks) {
    FOR_ROWS (item, row, count)
        FETCH(lengths + row_slots[row]);
    FOR_ROWS (item, row, count)
        ranks[row] = atomic_inc(lengths + row_slots[row]);
}

KERNEL fill_runs(uint count, __global const uint *row_slots, __global const uint *ranks,
                 __global const ulong *starts, __global const word *carried, __global word *runs) {
    FOR_ROWS (item, row, count)
        runs[starts[row_slots[row]] + ranks[row]] = carried[row];
}

// Moves a row on to its next slot. Returns whether it must go further.
INLINE bool take_step(word key, uint capacity, __global const entry *entries, uchar *hit,
                      uint *slot, word *value) {
    const entry next = entries[ *slot = next_slot(*slot, capacity)];
    *value = next.value;
    *hit = next.key == key;
    return is_taken_by_another(next.key, key);
}

// Looks up a work-item's rows. The reads of all their home slots are made before any is waited for.
// `soon` is an array whose rows of this tile will be read next.
INLINE void find_rows(uint count, __global const word *keys, TABLE_PARAMETERS,
                      __global const entry *entries, __global const word *soon,
                      __local ushort *list, uchar *hits, uint *slots, word *values) {
    word met[ITEMS];
    uchar open[ITEMS];
    find_homes(count, keys, TABLE, slots);
    FOR_ROWS (item, row, capacity > CACHED_SLOTS ? count : 0)
        FETCH(entries + slots[item]);
    FOR_ROWS (item, row, count) {
        FETCH(keys + row + TILE);
        FETCH(soon + row);
        const entry home = entries[slots[item]];
        met[item] = home.key;
        values[item] = home.value;
    }
    FOR_ROWS (item, row, count) {
        const word key = stored_key(keys[row]);
        hits[item] = met[item] == key;
        open[item] = !dense & is_taken_by_another(met[item], key);
    }
#if GROUP == 1
    // A CPU would mispredict each row's walk, so all the open rows take one step at a time.
    for (size_t left = list_flags(open, TILE_ROWS(count), list), still; left; left = still) {
        for (size_t i = 0; i < left; i++) {
            const size_t item = list[i];
            open[i] = take_step(keys[TILE_NUMBER * TILE + item], capacity, entries, hits + item,
                                slots + item, values + item);
        }
        for (size_t i = still = 0; i < left; i++) {
            list[still] = list[i];
            still += open[i];
        }
    }
#else
    FOR_ROWS (item, row, count)
        while (open[item])
            open[item] =
                take_step(keys[row], capacity, entries, hits + item, slots + item, values + item);
#endif
}

KERNEL probe_table(uint count, __global const word *keys, TABLE_PARAMETERS,
                   __global const entry *entries, MATCH_PARAMETERS) {
    __local compaction space;
    uchar hits[ITEMS];
    uint slots[ITEMS];
    word values[ITEMS];
    find_rows(count, keys, TABLE, entries, carried, space.list, hits, slots, values);
    record_matches(count, hits, slots, values, &space, MATCHES);
}

#if WINDOW
#define PARTITION_OF(row) (hash_word(keys[row], JB_TABLE_SEED) >> (32 - bits))
#define MOST_WINDOWS 4 // a tile that spans more has too few rows in each to repay copying it

// The same for keys in the order of the top `bits` of their hashes. Each such partition has a range
// of the table, about WINDOW slots long, whose keys are copied into local memory for the tile's
// rows to probe. Only a probe that runs off the end of that reads the table itself.
KERNEL probe_partitions(uint count, __global const word *keys, TABLE_PARAMETERS,
                        __global const entry *entries, MATCH_PARAMETERS, uint bits) {
    __local compaction space;
    __local word *const window = space.stage;
    uchar hits[ITEMS];
    uint slots[ITEMS], partitions[ITEMS];
    word values[ITEMS];
    const uint first_row = TILE_NUMBER * TILE, last_row = first_row + TILE_ROWS(count) - 1;
    const uint first = PARTITION_OF(first_row);
    const uint last = min(PARTITION_OF(last_row), first + MOST_WINDOWS - 1);
    find_homes(count, keys, TABLE, slots);
    FOR_ROWS (item, row, count)
        partitions[item] = min(PARTITION_OF(row), last);
    for (uint p = first; p <= last; p++) {
        const uint start = jb_scale(p << (32 - bits), capacity);
        const uint size = min((uint)WINDOW, capacity - start);
        for (uint i = LANE; i < size; i += GROUP)
            window[i] = entries[start + i].key;
        SYNC();
        FOR_ROWS (item, row, count) {
            const word key = stored_key(keys[row]);
            for (uint slot = slots[item]; partitions[item] == p; slot = next_slot(slot, capacity)) {
                const word found = slot - start < size ? window[slot - start] : entries[slot].key;
                hits[item] = found == key;
                slots[item] = slot;
                if (found == key || !found)
                    break;
            }
        }
        SYNC();
    }
    FOR_ROWS (item, row, count)
        values[item] = hits[item] && hit_build ? entries[slots[item]].value : 0;
    record_matches(count, hits, slots, values, &space, MATCHES);
}
#endif
