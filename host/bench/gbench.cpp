#include "bench/gbench.h"

#include <benchmark/benchmark.h>

#include <cstring>
#include <sstream>

namespace {

void initialize() {
    static char program[] = "joinbench";
    static char *arguments[] = {program, nullptr};
    int count = 1;
    benchmark::Initialize(&count, arguments);
}

} // namespace

char *jb_gbench_run(const jb_benchmark *benchmark, int repetitions) try {
    initialize();
    bool going = true;
    auto repetition = [&](benchmark::State &state) {
        if (going)
            benchmark->before(benchmark->context);
        for ([[maybe_unused]] auto iteration : state)
            if (going)
                benchmark->timed(benchmark->context);
        going = going && benchmark->untimed(benchmark->context);
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library's registry owns it
    auto *const registered = benchmark::RegisterBenchmark("case", repetition);
    registered->Iterations(1)->Repetitions(repetitions)->ReportAggregatesOnly(false);
    registered->MeasureProcessCPUTime()->UseRealTime()->Unit(benchmark::kMillisecond);

    std::ostringstream report;
    benchmark::JSONReporter reporter;
    reporter.SetOutputStream(&report);
    benchmark::RunSpecifiedBenchmarks(&reporter, ".");
    benchmark::ClearRegisteredBenchmarks();
    return strdup(report.str().c_str());
} catch (const std::bad_alloc &) {
    return nullptr;
}
