// Hashing, comparing and copying texts. A branch on each one's length would be mispredicted more
// often than not, so every text of a batch is read for as many chunks as the longest needs, and
// what lies past its end is masked off. Only texts beyond JB_PADDED_TEXT bytes go their own way.
//
// Heaps have no padding. The last bytes that a batch refers to are therefore read from a copy.
#pragma once

#include "kernels/common/bytes.h"
#include "kernels/common/text.h"
#include "kernels/cpu/words.h"

enum { CHUNK = sizeof(jb_bytes), LONGEST_EXACT_TEXT = 7 };

typedef struct {
    _Alignas(64) const char *bytes[JB_BATCH]; // of each text; JB_PADDED_TEXT may be read
    size_t shortest, longest;
    size_t read; // whole chunks' bytes that cover the longest, within JB_PADDED_TEXT
    size_t end;  // of the last text in the heap
    char tail[2 * JB_PADDED_TEXT];
} padded_texts;

static void pad_texts(padded_texts *restrict out, jb_texts texts, size_t count) {
    int64_t end = 0;
    int32_t shortest = JB_MAX_TEXT, longest = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t reference = texts.references[i];
        const int32_t length = (int32_t)jb_text_length(reference);
        const int64_t own_end = (int64_t)(jb_text_offset(reference) + jb_text_length(reference));
        end = own_end > end ? own_end : end;
        shortest = length < shortest ? length : shortest;
        longest = length > longest ? length : longest;
    }
    out->end = (size_t)end;
    out->shortest = (size_t)shortest;
    out->longest = (size_t)longest;
    out->read =
        longest > JB_PADDED_TEXT ? JB_PADDED_TEXT : (out->longest + !longest + CHUNK - 1) & -CHUNK;
    const size_t start = end > JB_PADDED_TEXT ? out->end - JB_PADDED_TEXT : 0;
    if (end)
        memcpy(out->tail, texts.heap + start, out->end - start);
    const uintptr_t heap = (uintptr_t)texts.heap, tail = (uintptr_t)out->tail - start;
    for (size_t i = 0; i < count; i++) {
        const size_t offset = jb_text_offset(texts.references[i]);
        ((uintptr_t *)out->bytes)[i] = ((int64_t)offset < (int64_t)start ? heap : tail) + offset;
    }
}

// Calls the function with one more argument, the bytes to read, as a constant.
#define READING(padded, function, ...)                                                             \
    ((padded).read == CHUNK       ? function(__VA_ARGS__, CHUNK)                                   \
     : (padded).read == 2 * CHUNK ? function(__VA_ARGS__, 2 * CHUNK)                               \
     : (padded).read == 3 * CHUNK ? function(__VA_ARGS__, 3 * CHUNK)                               \
                                  : function(__VA_ARGS__, JB_PADDED_TEXT))

typedef uint32_t chunk __attribute__((vector_size(CHUNK)));

// Folds a text into one chunk, from its last to its first. Zero stays zero, so it does not matter
// how many empty ones are read.
INLINE chunk fold_in(chunk later, jb_bytes bytes) {
    const chunk product = later * 0x9e3779b1u;
    return JB_XOR_SHIFT(product, 15) + (chunk)bytes;
}

static chunk fold_long_text(const char *bytes, size_t length) {
    chunk folded = {0};
    for (size_t end = length; end > CHUNK; end -= CHUNK)
        folded = fold_in(folded, jb_bytes_at(bytes + end - CHUNK));
    return fold_in(folded, jb_bytes_at(bytes));
}

INLINE void fold_texts(chunk *restrict out, const padded_texts *padded, const int64_t *references,
                       size_t count, size_t read) {
    static const int64_t ones[2 * JB_PADDED_TEXT / 8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    const size_t ahead = count ? padded->end - jb_text_offset(references[0]) : 0;
    PRAGMA(GCC unroll 2)
    for (size_t i = 0; i < count; i++) {
        const char *const bytes = padded->bytes[i];
        const char *const mask =
            (const char *)ones + JB_PADDED_TEXT - (references[i] & (JB_PADDED_TEXT - 1));
        __builtin_prefetch(bytes + ahead);
        chunk folded = {0};
        UNROLLED
        for (size_t end = read; end > 0; end -= CHUNK)
            folded =
                fold_in(folded, jb_bytes_at(bytes + end - CHUNK) & jb_bytes_at(mask + end - CHUNK));
        out[i] = folded;
    }
}

static void text_words(int64_t *restrict words, jb_texts texts, size_t count) {
    padded_texts padded;
    chunk chunks[JB_BATCH];
    const uint64_t *const halves = (const uint64_t *)chunks;
    uint64_t *const hashes = (uint64_t *)words;
    pad_texts(&padded, texts, count);
    READING(padded, fold_texts, chunks, &padded, texts.references, count);
    for (size_t i = 0; padded.longest >= JB_PADDED_TEXT && i < count; i++)
        if (jb_text_length(texts.references[i]) >= JB_PADDED_TEXT)
            chunks[i] = fold_long_text(padded.bytes[i], jb_text_length(texts.references[i]));
    for (size_t i = 0; padded.longest > LONGEST_EXACT_TEXT && i < count; i++)
        hashes[i] = (stirred(stirred(halves[2 * i + 1]) + halves[2 * i]) >> 2 | JB_HASHED_TEXT) ^
                    jb_text_length(texts.references[i]);
    for (size_t i = 0; padded.shortest <= LONGEST_EXACT_TEXT && i < count; i++) {
        const uint64_t length = jb_text_length(texts.references[i]);
        const uint64_t number = __builtin_bswap64(halves[2 * i]) >> (-8 * length & 63);
        hashes[i] = (int64_t)length <= LONGEST_EXACT_TEXT ? number << 3 | length : hashes[i];
    }
}

INLINE void compare_bytes(uint64_t *restrict same, const padded_texts *a, const padded_texts *b,
                          size_t count, size_t read) {
    PRAGMA(GCC unroll 2)
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        UNROLLED
        for (size_t at = 0; at < read; at += CHUNK)
            bits |= jb_bits_of(jb_bytes_at(a->bytes[i] + at) == jb_bytes_at(b->bytes[i] + at))
                    << at;
        same[i] = bits;
    }
}

static void same_texts(jb_mask *holds, jb_texts a, jb_texts b, size_t count) {
    padded_texts first, second;
    _Alignas(64) uint64_t same[JB_BATCH]; // a bit for each byte
    pad_texts(&first, a, count);
    pad_texts(&second, b, count);
    READING(first, compare_bytes, same, &first, &second, count);
    for (size_t i = 0; i < count; i++) // now zero where the texts are the same
        same[i] = (~same[i] << 1 << (~(uint64_t)a.references[i] & 63)) |
                  jb_text_length(a.references[i] ^ b.references[i]);
    for (size_t i = 0; first.longest >= JB_PADDED_TEXT && i < count; i++)
        if (!same[i] && jb_text_length(a.references[i]) >= JB_PADDED_TEXT)
            same[i] = memcmp(first.bytes[i], second.bytes[i], jb_text_length(a.references[i])) != 0;
    static const word zeros[64];
    for (size_t i = 0; i < count; i += 64)
        holds->bits[i / 64] &= equal_bits((const word *)same + i, zeros);
}

static void spread_texts(char *out, size_t stride, size_t room, jb_texts texts, size_t count) {
    padded_texts padded;
    pad_texts(&padded, texts, count);
    for (size_t next = 0; next < room; next += CHUNK) {
        const size_t at = next + CHUNK < room ? next : room - CHUNK;
        PRAGMA(GCC unroll 4)
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * stride + at, padded.bytes[i] + at, CHUNK);
    }
}

INLINE void concatenate_by(char *out, const padded_texts *padded, const int64_t *references,
                           size_t count, size_t copied) {
    enum { PREFETCH_TEXTS = 32 };
    for (size_t i = 0; i < count; i++) {
        const size_t length = jb_text_length(references[i]);
        if (i + PREFETCH_TEXTS < count)
            __builtin_prefetch(padded->bytes[i + PREFETCH_TEXTS]);
        if (copied == JB_PADDED_TEXT && length > copied)
            memcpy(out, padded->bytes[i], length);
        else
            memcpy(out, padded->bytes[i], copied);
        out += length;
    }
}

static void concatenate(char *out, jb_texts texts, size_t count) {
    padded_texts padded;
    pad_texts(&padded, texts, count);
    READING(padded, concatenate_by, out, &padded, texts.references, count);
}
