// The constants that the OpenCL kernels and their host code must agree on.
#ifndef JB_DEVICE_H
#define JB_DEVICE_H

// A byte for each row says how far it gets. Failing a test ANDs it with a lower level.
enum {
    JB_ROW_DROPPED = 0,
    JB_ROW_ALONE = 1, // it has no match, or can have none
    JB_ROW_PAIRED = 3,
};

// Where an operand's values come from.
enum { JB_FROM_INT32, JB_FROM_INT64, JB_FROM_REAL, JB_FROM_CONSTANT, JB_FROM_PADDING };

// The most interval tests in a nested loop.
enum { JB_DEVICE_TESTS = 4 };

#endif
