#include "runtime/device.h"

#include <string.h>

#include "runtime/basics.h"

enum { MOST_PLATFORMS = 16 };

static const char *status_name(cl_int status) {
#define NAMED(name)                                                                                \
    { name, #name }
    static const struct {
        cl_int status;
        const char *name;
    } names[] = {
        NAMED(CL_DEVICE_NOT_AVAILABLE),
        NAMED(CL_COMPILER_NOT_AVAILABLE),
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAMED(CL_OUT_OF_RESOURCES),
        NAMED(CL_OUT_OF_HOST_MEMORY),
        NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
        NAMED(CL_BUILD_PROGRAM_FAILURE),
        NAMED(CL_MAP_FAILURE),
        NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAMED(CL_DEVICE_PARTITION_FAILED),
        NAMED(CL_INVALID_VALUE),
        NAMED(CL_INVALID_DEVICE),
        NAMED(CL_INVALID_CONTEXT),
        NAMED(CL_INVALID_QUEUE_PROPERTIES),
        NAMED(CL_INVALID_COMMAND_QUEUE),
        NAMED(CL_INVALID_HOST_PTR),
        NAMED(CL_INVALID_MEM_OBJECT),
        NAMED(CL_INVALID_BINARY),
        NAMED(CL_INVALID_BUILD_OPTIONS),
        NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
        NAMED(CL_INVALID_KERNEL_NAME),
        NAMED(CL_INVALID_ARG_INDEX),
        NAMED(CL_INVALID_ARG_VALUE),
        NAMED(CL_INVALID_ARG_SIZE),
        NAMED(CL_INVALID_KERNEL_ARGS),
        NAMED(CL_INVALID_WORK_GROUP_SIZE),
        NAMED(CL_INVALID_WORK_ITEM_SIZE),
        NAMED(CL_INVALID_EVENT),
        NAMED(CL_INVALID_OPERATION),
        NAMED(CL_INVALID_BUFFER_SIZE),
        NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
        NAMED(CL_INVALID_DEVICE_PARTITION_COUNT),
    };
    for (size_t i = 0; i < JB_COUNT(names); i++)
        if (names[i].status == status)
            return names[i].name;
    return "an error";
}

bool jb_cl_check(const jb_device *device, const char *call, cl_int status, jb_error *error) {
    if (status == CL_SUCCESS)
        return true;
    const bool full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    (full ? jb_set_memory_error : jb_set_error)(error, "%s gave %s (%d) on %s", call,
                                                status_name(status), status, device->info.name);
    return false;
}

// A query that fails, or whose text is too long, leaves its field zero.
#define QUERY(id, name, field) clGetDeviceInfo(id, name, sizeof(field), &(field), NULL)

static jb_device_info describe(cl_platform_id platform, cl_device_id id) {
    jb_device_info info = {.id = id};
    cl_device_type type = 0;
    cl_device_fp_config doubles = 0;
    cl_uint compute_units = 0;
    char extensions[1 << 14] = "";
    cl_ulong local = 0, memory = 0, largest_buffer = 0;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info.platform, info.platform, NULL);
    QUERY(id, CL_DEVICE_NAME, info.name);
    QUERY(id, CL_DRIVER_VERSION, info.driver);
    QUERY(id, CL_DEVICE_VERSION, info.version);
    QUERY(id, CL_DEVICE_TYPE, type);
    QUERY(id, CL_DEVICE_EXTENSIONS, extensions);
    QUERY(id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, compute_units);
    QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, info.largest_group);
    QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, local);
    QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest_buffer);
    info.is_cpu = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;
    info.has_doubles = doubles != 0;
    info.has_wide_atomics = strstr(extensions, "cl_khr_int64_base_atomics");
    info.compute_units = compute_units;
    info.local_bytes = local;
    info.memory_bytes = memory;
    info.largest_buffer = largest_buffer;
    return info;
}

size_t jb_list_devices(jb_device_info devices[JB_MAX_DEVICES]) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    size_t count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (size_t p = 0; p < jb_min(platform_count, MOST_PLATFORMS); p++) {
        cl_device_id ids[JB_MAX_DEVICES];
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, JB_MAX_DEVICES, ids, &found) !=
            CL_SUCCESS)
            continue;
        for (size_t i = 0; i < found && count < JB_MAX_DEVICES; i++)
            devices[count++] = describe(platforms[p], ids[i]);
    }
    return count;
}

bool jb_device_open(jb_device *device, const jb_device_info *info, jb_error *error) {
    device->info = *info;
    device->id = info->id;
    cl_uint all_units = 0;
    QUERY(info->id, CL_DEVICE_MAX_COMPUTE_UNITS, all_units);
    const cl_device_partition_property part[] = {CL_DEVICE_PARTITION_BY_COUNTS,
                                                 (cl_device_partition_property)info->compute_units,
                                                 CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    if (info->compute_units < all_units)
        JB_TRY(JB_CL(device, error, clCreateSubDevices, info->id, part, 1, &device->id, NULL));
    cl_int status;
    device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    JB_TRY(jb_cl_check(device, "clCreateContext", status, error));
    device->queue =
        clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &status);
    return jb_cl_check(device, "clCreateCommandQueue", status, error) &&
           jb_courier_start(device, error);
}

void jb_device_close(jb_device *device) {
    jb_courier_stop(device);
    if (device->queue) {
        jb_device_trim(device);
        clReleaseCommandQueue(device->queue);
    }
    jb_release_programs(device);
    if (device->context)
        clReleaseContext(device->context);
    if (device->id != device->info.id)
        clReleaseDevice(device->id);
}
