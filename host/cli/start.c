#include "cli/cli.h"

int main(int argc, const char **argv) {
    return jb_main(argc, argv);
}
