#include "join/opencl/job.h"

const struct jb_cl_column *jb_cl_column_of(const jb_cl_piece *piece, const jb_column *column) {
    for (size_t i = 0; piece && i < piece->column_count; i++)
        if (piece->columns[i].of == column)
            return &piece->columns[i];
    return NULL;
}

jb_cl_array jb_cl_array_of(const jb_cl_piece *piece, const jb_column *column) {
    return (jb_cl_array){jb_cl_column_of(piece, column)->values, jb_kind_width(column->kind)};
}

static jb_mem upload(jb_cl *cl, jb_cl_piece *piece, void *values, size_t width) {
    jb_mem buffer = values ? jb_cl_buffer(cl, piece->rows * width) : NULL;
    if (buffer) {
        buffer->kept = true;
        piece->ticket =
            jb_courier_send(cl->device, (jb_transfer){buffer, (char *)values + piece->first * width,
                                                      piece->rows * width, true});
    }
    return buffer;
}

void jb_cl_load_piece(jb_cl *cl, jb_cl_piece *piece, const jb_cl_piece *staged) {
    piece->ticket = 0;
    for (struct jb_cl_column *c = piece->columns; c < piece->columns + piece->column_count; c++) {
        const struct jb_cl_column *const resident = jb_cl_column_of(staged, c->of);
        if (resident && staged->rows == piece->rows) {
            *c = (struct jb_cl_column){c->of, resident->values, resident->valid, true};
            continue;
        }
        if (!piece->ticket)
            jb_cl_finish(cl); // kernels may still be reading the buffers that the pool will give
        c->values = upload(cl, piece, c->of->values, jb_kind_width(c->of->kind));
        c->valid = upload(cl, piece, c->of->valid, 1);
    }
}

void jb_cl_unload_piece(jb_device *device, jb_cl_piece *piece) {
    for (struct jb_cl_column *c = piece->columns; c < piece->columns + piece->column_count; c++) {
        if (!c->borrowed) {
            jb_device_give_up(device, c->values);
            jb_device_give_up(device, c->valid);
        }
        *c = (struct jb_cl_column){.of = c->of};
    }
}
