#include "core/benchmarks.hpp"

int main(int argc, char** argv) {
    return bench::run_program(argc, argv, [](bench::Suite& suite) {
        bench::add_lookups(suite);
        bench::add_submits(suite);
        bench::add_frames(suite);
        bench::add_footprints(suite);
        bench::add_readers(suite);
        return std::string("No driver");
    });
}
