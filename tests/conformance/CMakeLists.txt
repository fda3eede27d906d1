# Plain blocking programs, run on kernel threads and on fibers; harness.h says how.
sylar_glob(sources GLOB *.cc)
add_library(conformance_cases OBJECT ${sources})
sylar_unite_folders(conformance_cases)
target_link_libraries(conformance_cases PUBLIC test_support)
# Compiled as distributions compile programs, so that they reach the fortified entry points.
target_compile_options(conformance_cases PRIVATE -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)

function(sylar_add_conformance name runtime library)
    sylar_add_program(${name} runtimes/${runtime}.cc conformance_cases ${library} unoptimized)
    add_dependencies(tests ${name})
endfunction()

sylar_add_conformance(conformance_threads threads sylar::core)
sylar_add_test(conformance_threads conformance conformance_threads)
sylar_add_conformance(conformance_hooked_threads threads sylar::sylar)
sylar_add_test(conformance_hooked_threads conformance conformance_hooked_threads)

sylar_add_conformance(conformance_fibers fibers sylar::sylar)
foreach(workers 1 4)
    sylar_add_test(conformance_fibers_${workers} conformance conformance_fibers)
    set_tests_properties(conformance_fibers_${workers} PROPERTIES ENVIRONMENT WORKERS=${workers})
endforeach()
