# Sources are found by their folder and name; docs/building.md has the conventions.
cmake_minimum_required(VERSION 3.22)
project(sylar VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Fibers for Linux servers: blocking code at the cost of an epoll loop")

option(SYLAR_WERROR "Treat warnings as errors" OFF)
option(SYLAR_WITH_URING "Build the io_uring back end if liburing is installed" ON)
option(SYLAR_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
set(SYLAR_SANITIZE "" CACHE STRING "-fsanitize= list for the library and all that links it")

if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests and benchmarks" ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    # Line tables give backtraces their file and line at a fraction of the cost of -g.
    set(CMAKE_CXX_FLAGS_OPTIMIZED "-O2 -g1")
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Optimized CACHE STRING "Optimized, Debug, Release..." FORCE)
    endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${SYLAR_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(sylar/cmake/dependencies.cmake)
include(sylar/cmake/conventions.cmake)

add_subdirectory(sylar)
if(PROJECT_IS_TOP_LEVEL)
    include(sylar/cmake/programs.cmake)
    add_subdirectory(bin)
    add_subdirectory(samples)
    if(BUILD_TESTING)
        enable_testing()
        add_subdirectory(tests)
    endif()
endif()
if(SYLAR_INSTALL)
    include(sylar/cmake/install.cmake)
endif()
