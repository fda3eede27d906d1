# The conventions are listed in docs/building.md.
find_package(Catch2 REQUIRED)
find_program(SYLAR_PYTHON python3 HINTS /usr/bin)
# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

# Tests spend their time in the library and the kernel: optimising them only slows the build.
add_library(unoptimized INTERFACE)
target_compile_options(unoptimized INTERFACE -O0)

sylar_glob(support_sources GLOB support/*.cc)
add_library(test_support STATIC ${support_sources})
set_target_properties(test_support PROPERTIES UNITY_BUILD OFF)
target_link_libraries(test_support PUBLIC Catch2::Catch2 sylar::core sylar_extras PRIVATE unoptimized)
set_source_files_properties(support/paths.cc PROPERTIES COMPILE_DEFINITIONS
    "SYLAR_BIN_DIR=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\";SYLAR_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

# Builds FOLDER/programs/NAME.cc as bin/NAME and FOLDER/modules/NAME.cc as bin/NAME.so.
function(sylar_add_helpers out folder library)
    sylar_add_programs(helpers ${folder}/programs/*.cc ${library} test_support unoptimized)
    sylar_glob(sources GLOB ${folder}/modules/*.cc)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_library(${name} MODULE ${source})
        set_target_properties(${name} PROPERTIES
            PREFIX "" UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
        target_link_libraries(${name} PRIVATE sylar::module unoptimized)
        list(APPEND helpers ${name})
    endforeach()
    set(${out} ${helpers} PARENT_SCOPE)
endfunction()

# Registers COMMAND... with CTest under LABEL.
function(sylar_add_test name label)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300)
endfunction()

add_custom_target(tests)
foreach(layer base log config thread fiber timer scheduler sync io hook net http app)
    sylar_glob(sources GLOB ${layer}/*.cc)
    if(NOT sources)
        continue()
    endif()
    set(library sylar::core)
    if(layer MATCHES "^(hook|app)$")
        set(library sylar::host)
    endif()
    add_executable(${layer}_test ${sources})
    sylar_unite_folders(${layer}_test)
    target_link_libraries(${layer}_test PRIVATE ${library} test_support unoptimized)
    sylar_add_helpers(helpers ${layer} ${library})
    if(layer STREQUAL app)
        list(APPEND helpers commands)
    endif()
    if(helpers)
        add_dependencies(${layer}_test ${helpers})
    endif()
    add_dependencies(tests ${layer}_test)
    sylar_add_test(${layer} unit ${layer}_test)
endforeach()

# What these two test shows only in optimised code, and in a module that hides its symbols.
set_source_files_properties(scheduler/programs/moving_fiber.cc PROPERTIES COMPILE_OPTIONS -O2)
set_target_properties(probe_module PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_subdirectory(conformance)
add_subdirectory(soak)
add_subdirectory(integration EXCLUDE_FROM_ALL)
add_subdirectory(bench EXCLUDE_FROM_ALL)
add_subdirectory(fuzz EXCLUDE_FROM_ALL)

# These belong to projects of their own. Listed here, they are known to clang-tidy and editors.
sylar_glob(sources GLOB package/*.cc ../samples/*/*.cc)
add_library(outside_projects OBJECT EXCLUDE_FROM_ALL ${sources})
set_target_properties(outside_projects PROPERTIES UNITY_BUILD OFF)
target_link_libraries(outside_projects PRIVATE sylar::module)
