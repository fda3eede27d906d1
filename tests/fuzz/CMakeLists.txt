# Each NAME_fuzz.cc is a libFuzzer target. They link only under the preset `fuzz`.
add_library(libfuzzer INTERFACE)
target_link_options(libfuzzer INTERFACE -fsanitize=fuzzer)
sylar_add_programs(targets *_fuzz.cc sylar::core libfuzzer)
sylar_add_group(fuzzers ${targets})
