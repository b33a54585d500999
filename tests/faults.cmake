# The linker sends the library's calls of these functions through test_faults.c.
set(wrapped jb_allocate jb_allocate_zeroed jb_reserve jb_format clBuildProgram clCreateBuffer
    clCreateCommandQueue clCreateContext clCreateKernel clCreateProgramWithBinary
    clCreateProgramWithSource clCreateSubDevices clEnqueueMapBuffer clEnqueueNDRangeKernel
    clEnqueueReadBuffer clEnqueueWriteBuffer clFinish clFlush clSetKernelArg clReleaseCommandQueue
    clReleaseContext clReleaseEvent clReleaseKernel clReleaseMemObject clReleaseProgram)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
add_executable(test_faults test_faults.c)
target_link_libraries(test_faults PRIVATE support)
target_link_options(test_faults PRIVATE ${wrapped})
add_test(NAME faults COMMAND test_faults)
add_test(NAME opencl_faults COMMAND test_faults opencl)

add_executable(test_system test_system.c)
target_link_libraries(test_system PRIVATE support)
add_test(NAME system COMMAND test_system)
