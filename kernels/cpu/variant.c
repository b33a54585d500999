// All kernels for one ISA and width. The build compiles this file once for each, and defines
// JB_VARIANT (the name below), JB_ISA_HEADER, JB_VECTOR_BYTES and JB_WIDTH.
#include "kernels/cpu/direct.h"
#include "kernels/cpu/filter.h"
#include "kernels/cpu/loop.h"
#include "kernels/cpu/merge.h"
#include "kernels/cpu/move.h"
#include "kernels/cpu/partition.h"
#include "kernels/cpu/runs.h"
#include "kernels/cpu/sort.h"
#include "kernels/cpu/table.h"
#include "kernels/cpu/words.h"
#if JB_WIDTH == 64
#include "kernels/cpu/texts.h"
#endif

const jb_kernels JB_VARIANT = {
    .width = sizeof(word),
    .list_rows = list_rows,
    .compress = compress,
    .widen = widen,
    .narrow = narrow,
    .sequence = sequence,
    .repeat = repeat,
    .gather = gather,
    .spread = spread,
    .first_words = first_words,
    .stream = stream,
    .gather_out = gather_out,
    .sum = sum,
    .zip = zip,
    .unzip = unzip,
    .partition = partition,
    .claim_places = claim_places,
    .place_records = place_records,
    .tables = {{table_clear, table_insert, table_find, table_values, table_lay_out},
               {direct_clear, direct_insert, direct_find, direct_values, direct_lay_out}},
    .extend_range = extend_range,
    .pack = pack,
    .order_reals = order_reals,
    .stir = stir,
    .compare = compare,
    .count_below = count_below,
#if JB_WIDTH == 64
    .text_words = text_words,
    .same_texts = same_texts,
    .spread_texts = spread_texts,
    .concatenate = concatenate,
#endif
    .count_rows = count_rows,
    .place_rows = place_rows,
    .expand = expand,
    .is_sorted = is_sorted,
    .sort = sort,
    .distinct = distinct,
    .sorted_runs = sorted_runs,
    .merge = merge,
    .within = within,
    .bloom_add = bloom_add,
    .bloom_test = bloom_test,
};
