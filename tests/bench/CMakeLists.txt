# Built by the target `benchmarks`; bench.h has the conventions.
find_package(benchmark QUIET)
find_package(spdlog QUIET)
find_package(Boost CONFIG QUIET COMPONENTS fiber)
if(NOT TARGET benchmark::benchmark OR NOT TARGET spdlog::spdlog OR NOT TARGET Boost::fiber)
    message(STATUS "Not building the benchmarks: `bin/install-deps bench` adds what they need")
    return()
endif()

add_library(bench_support STATIC bench.cc)
target_link_libraries(bench_support
    PUBLIC benchmark::benchmark spdlog::spdlog Boost::fiber sylar::module test_support)
sylar_add_programs(benchmarks *_bench.cc bench_support sylar::sylar)
sylar_add_programs(programs programs/*.cc sylar::sylar)
# Load generators and the servers that we compare with hold none of our code.
sylar_add_programs(yardsticks yardstick/*.cc sylar::module)
sylar_add_group(benchmarks samples ${benchmarks} ${programs} ${yardsticks})
