#include "bench/gbench.h"

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstring>
#include <sstream>
#include <string>
#include <vector>

namespace {

// Google Benchmark takes its defaults from BENCHMARK_* variables. These would make it write a file,
// or call the benchmark another number of times. Flags that a version lacks are ignored.
void initialize() {
    static std::string words[] = {"joinbench",
                                  "--benchmark_out=",
                                  "--benchmark_list_tests=false",
                                  "--benchmark_dry_run=false",
                                  "--benchmark_min_warmup_time=0",
                                  "--benchmark_perf_counters="};
    std::vector<char *> arguments;
    for (auto &word : words)
        arguments.push_back(word.data());
    int count = static_cast<int>(arguments.size());
    arguments.push_back(nullptr);
    benchmark::Initialize(&count, arguments.data());
}

// Where the processor's clock ticks coarsely, its times can all be 0. Their variation is then NaN,
// which JSON does not have.
class finite_reporter : public benchmark::JSONReporter {
  public:
    void ReportRuns(const std::vector<Run> &given) override {
        auto runs = given;
        for (auto &run : runs)
            if (std::isnan(run.cpu_accumulated_time))
                run.cpu_accumulated_time = 0;
        JSONReporter::ReportRuns(runs);
    }
};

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
    finite_reporter reporter;
    reporter.SetOutputStream(&report);
    benchmark::RunSpecifiedBenchmarks(&reporter, ".");
    benchmark::ClearRegisteredBenchmarks();
    return strdup(report.str().c_str());
} catch (const std::bad_alloc &) {
    return nullptr;
}
