#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/device.h"

enum { MOST_KERNELS = 64 };

struct jb_program {
    jb_program *next;
    jb_device *device;
    const jb_embedded_file *sources;
    const char *options;
    cl_program built;
    struct {
        const char *name;
        cl_kernel kernel;
    } kernels[MOST_KERNELS];
    jb_arena arena;
};

// All the files as one text, in which messages still give each file's own lines.
static const char *join_sources(const jb_embedded_file *sources, jb_arena *arena, jb_error *error) {
    const char *text = "";
    for (; text && sources->name; sources++)
        text = jb_format(arena, error, "%s#line 1 \"%s\"\n%s", text, sources->name, sources->text);
    return text;
}

// The cache is only a help: whatever goes wrong with it, the program is built from source.
static const char *cache_path(jb_program *program, const char *source) {
    const jb_device_info *const info = &program->device->info;
    const char *const cache = getenv("XDG_CACHE_HOME"), *const home = getenv("HOME");
    jb_error ignored = {0};
    const char *const key = jb_format(&program->arena, &ignored, "%s\n%s\n%s\n%s\n%s", info->name,
                                      info->driver, info->version, program->options, source);
    const char *const folder =
        cache && *cache ? jb_format(&program->arena, &ignored, "%s/joinbench", cache)
        : home          ? jb_format(&program->arena, &ignored, "%s/.cache/joinbench", home)
                        : NULL;
    if (!key || !folder || !jb_make_folder(folder, &ignored))
        return NULL;
    return jb_format(&program->arena, &ignored, "%s/%016" PRIx64 ".bin", folder,
                     XXH3_64bits(key, strlen(key)));
}

// A cached binary follows its own hash, because drivers crash on a damaged one.
static bool load_binary(jb_program *program, const char *path) {
    const jb_device *const device = program->device;
    size_t size;
    const char *const file = jb_read_file(&program->arena, path, &size, &(jb_error){0});
    JB_TRY(file && size > sizeof(uint64_t));
    const unsigned char *binary = (const unsigned char *)file + sizeof(uint64_t);
    size -= sizeof(uint64_t);
    JB_TRY(*(const uint64_t *)file == XXH3_64bits(binary, size));
    JB_TRY(program->built = clCreateProgramWithBinary(device->context, 1, &device->id, &size,
                                                      &binary, NULL, NULL));
    if (clBuildProgram(program->built, 0, NULL, program->options, NULL, NULL) == CL_SUCCESS)
        return true;
    clReleaseProgram(program->built);
    program->built = NULL;
    return false;
}

static void save_binary(jb_program *program, const char *path) {
    jb_error ignored = {0};
    size_t size = 0;
    clGetProgramInfo(program->built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? jb_allocate(&program->arena, size, &ignored) : NULL;
    jb_new_file file;
    if (!binary ||
        clGetProgramInfo(program->built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) !=
            CL_SUCCESS ||
        !jb_new_file_open(&file, path, &ignored))
        return;
    const uint64_t hash = XXH3_64bits(binary, size);
    fwrite(&hash, sizeof hash, 1, file.stream);
    fwrite(binary, 1, size, file.stream);
    jb_new_file_close(&file, true, &ignored);
}

static void add_build_log(jb_program *program, jb_error *error) {
    cl_device_id id = program->device->id;
    size_t size = 0;
    clGetProgramBuildInfo(program->built, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *const log = jb_allocate_zeroed(&program->arena, size + 1, error);
    if (log && clGetProgramBuildInfo(program->built, id, CL_PROGRAM_BUILD_LOG, size, log, NULL) ==
                   CL_SUCCESS)
        snprintf(error->detail, sizeof error->detail, "The build log:\n%s\n",
                 *log ? log : "(empty; are the driver's own libraries on the library path?)");
}

static bool build(jb_program *program, const jb_embedded_file *sources, jb_error *error) {
    const jb_device *const device = program->device;
    const char *source = join_sources(sources, &program->arena, error);
    JB_TRY(source);
    const char *const path = cache_path(program, source);
    if (path && load_binary(program, path))
        return true;
    cl_int status;
    program->built = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    JB_TRY(jb_cl_check(device, "clCreateProgramWithSource", status, error));
    if (!JB_CL(device, error, clBuildProgram, program->built, 0, NULL, program->options, NULL,
               NULL)) {
        add_build_log(program, error);
        return false;
    }
    if (path)
        save_binary(program, path);
    return true;
}

static void release_program(jb_program *program) {
    for (size_t i = 0; i < MOST_KERNELS && program->kernels[i].kernel; i++)
        clReleaseKernel(program->kernels[i].kernel);
    if (program->built)
        clReleaseProgram(program->built);
    jb_arena_release(&program->arena);
    free(program);
}

jb_program *jb_device_program(jb_device *device, const jb_embedded_file *sources,
                              const char *options, jb_error *error) {
    for (jb_program *known = device->programs; known; known = known->next)
        if (known->sources == sources && strcmp(known->options, options) == 0)
            return known;
    jb_program *const program = calloc(1, sizeof *program);
    if (!program) {
        jb_set_error(error, "out of memory");
        return NULL;
    }
    *program = (jb_program){.next = device->programs, .device = device, .sources = sources};
    if ((program->options = jb_format(&program->arena, error, "%s", options)) &&
        build(program, sources, error))
        return device->programs = program;
    release_program(program);
    return NULL;
}

cl_kernel jb_program_kernel(jb_program *program, const char *name, jb_error *error) {
    size_t i = 0;
    for (; i < MOST_KERNELS && program->kernels[i].kernel; i++)
        if (strcmp(program->kernels[i].name, name) == 0)
            return program->kernels[i].kernel;
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (i < MOST_KERNELS) {
        program->kernels[i].name = name;
        program->kernels[i].kernel = clCreateKernel(program->built, name, &status);
    }
    return jb_cl_check(program->device, "clCreateKernel", status, error)
               ? program->kernels[i].kernel
               : NULL;
}

void jb_release_programs(jb_device *device) {
    while (device->programs) {
        jb_program *const program = device->programs;
        device->programs = program->next;
        release_program(program);
    }
}
