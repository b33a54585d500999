// A linear-probing hash table of distinct keys, each beside its value, so that a lookup reads one
// line. Keys in a narrow range are `dense`: their slot is their distance from the smallest.
//
// A free slot holds the key 0. The real key 0 has a slot of its own after all the others, where it
// is stored as 1. Atomics are 32-bit, so a row claims its slot in an array of row numbers.

typedef struct {
    word key, value;
} __attribute__((aligned(2 * WIDTH))) entry;

#define TABLE_PARAMETERS uint capacity, uint dense, long smallest
#define TABLE capacity, dense, smallest
#define NO_OWNER UINT_MAX
#define CACHED_SLOTS (1 << 16) // a table this small gains nothing from prefetching

INLINE uint home_slot(word key, TABLE_PARAMETERS) {
    const uint slot = dense ? (uint)min((uword)key - (uword)smallest, (uword)capacity - 1)
                            : jb_scale(hash_word(key, JB_TABLE_SEED), capacity);
    return key ? slot : capacity;
}

INLINE word stored_key(word key) {
    return key ? key : 1;
}

INLINE uint next_slot(uint slot, uint capacity) {
    return slot + 1 < capacity ? slot + 1 : 0;
}

// Leaves each row's slot in `row_slots`. If two rows have the same key, it clears the word that
// follows the owners.
KERNEL table_insert(uint count, __global const word *keys, __global const word *carried,
                    TABLE_PARAMETERS, __global entry *entries, __global uint *owners,
                    __global uint *row_slots) {
    uint slots[ITEMS];
    FOR_ROWS (item, row, count) {
        slots[item] = home_slot(keys[row], TABLE);
        FETCH(owners + slots[item]);
        FETCH(entries + slots[item]);
    }
    bool repeated = false;
    FOR_ROWS (item, row, count) {
        const word key = keys[row];
        uint slot = slots[item], owner;
        while ((owner = atomic_cmpxchg(owners + slot, NO_OWNER, (uint)row)) != NO_OWNER &&
               keys[owner] != key)
            slot = next_slot(slot, capacity);
        if (owner == NO_OWNER) {
            entries[slot].key = stored_key(key);
            entries[slot].value = carried[row];
        }
        repeated |= owner != NO_OWNER;
        row_slots[row] = slot;
    }
    if (repeated)
        owners[capacity + 1] = 0;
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

// Whether a slot that holds `found` is neither free nor the key's.
INLINE bool is_taken_by_another(word found, word key) {
    return (found != 0) & (found != stored_key(key));
}

// Looks up a work-item's rows. The reads of all their home slots are made before any is waited for.
INLINE void find_rows(uint count, __global const word *keys, TABLE_PARAMETERS,
                      __global const entry *entries, uchar *hits, uint *slots, word *values) {
    word met[ITEMS];
    FOR_ROWS (item, row, count)
        slots[item] = home_slot(keys[row], TABLE);
    FOR_ROWS (item, row, capacity > CACHED_SLOTS ? count : 0)
        FETCH(entries + slots[item]);
    FOR_ROWS (item, row, count) {
        met[item] = entries[slots[item]].key;
        values[item] = entries[slots[item]].value;
    }
#if GROUP == 1
    // A CPU would mispredict each row's walk, so all open rows of a stretch take one
    // step at a time.
    __global const word *const own_keys = keys + TILE_NUMBER * TILE;
    const uint rows = dense ? 0 : min(count - TILE_NUMBER * TILE, (uint)TILE);
    for (uint first = 0; first < rows; first += 64) {
        ulong open = 0;
        for (ulong i = 0, end = min(rows - first, 64u); i < end; i++)
            open |= (ulong)is_taken_by_another(met[first + i], own_keys[first + i]) << i;
        for (ulong still = 0; open; open = still, still = 0)
            for (; open; open &= open - 1) {
                const uint item = first + (uint)popcount(~open & (open - 1));
                const uint slot = slots[item] = next_slot(slots[item], capacity);
                met[item] = entries[slot].key;
                values[item] = entries[slot].value;
                still |= open & -open & -(ulong)is_taken_by_another(met[item], own_keys[item]);
            }
    }
#else
    FOR_ROWS (item, row, dense ? 0 : count)
        while (is_taken_by_another(met[item], keys[row])) {
            slots[item] = next_slot(slots[item], capacity);
            met[item] = entries[slots[item]].key;
            values[item] = entries[slots[item]].value;
        }
#endif
    FOR_ROWS (item, row, count)
        hits[item] = met[item] == stored_key(keys[row]);
}

KERNEL probe_table(uint count, __global const word *keys, TABLE_PARAMETERS,
                   __global const entry *entries, MATCH_PARAMETERS) {
    COMPACTION_SPACE;
    uchar hits[ITEMS];
    uint slots[ITEMS];
    word values[ITEMS];
    find_rows(count, keys, TABLE, entries, hits, slots, values);
    RECORD_MATCHES(count, hits, slots, values);
}

#if WINDOW
// The same for keys in the order of the top `bits` of their hashes. Each such partition has a range
// of the table, about WINDOW slots long, whose keys are copied into local memory for the tile's
// rows to probe. Only a probe that runs off the end of that reads the table itself.
KERNEL probe_partitions(uint count, __global const word *keys, TABLE_PARAMETERS,
                        __global const entry *entries, MATCH_PARAMETERS, uint bits) {
    COMPACTION_SPACE;
    __local word *const window = stage;
    uchar hits[ITEMS];
    uint slots[ITEMS], partitions[ITEMS];
    word values[ITEMS];
    FOR_ROWS (item, row, count) {
        slots[item] = home_slot(keys[row], TABLE);
        partitions[item] = hash_word(keys[row], JB_TABLE_SEED) >> (32 - bits);
    }
    const uint first_row = TILE_NUMBER * TILE, last_row = min(first_row + TILE, count) - 1;
    const uint last = hash_word(keys[last_row], JB_TABLE_SEED) >> (32 - bits);
    for (uint p = hash_word(keys[first_row], JB_TABLE_SEED) >> (32 - bits); p <= last; p++) {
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
    RECORD_MATCHES(count, hits, slots, values);
}
#endif
