# A user's project. `run` builds it against the installed library and against the sources.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(TEMPLATE)
    # The template project fetches the library, which is thus compiled once for both.
    add_subdirectory(${TEMPLATE} service)
    if(TARGET samples OR TARGET tests OR TARGET commands)
        message(FATAL_ERROR "As a subproject, sylar must build the library alone")
    endif()
else()
    find_package(sylar 0.1 REQUIRED)
endif()

add_library(blocking SHARED blocking.cc)

# The library is reached through another, as in most real programs.
add_library(fibers STATIC fibers.cc)
target_link_libraries(fibers PRIVATE sylar::sylar blocking)
add_executable(hooked main.cc)
target_link_libraries(hooked PRIVATE fibers)

add_executable(unhooked main.cc fibers.cc)
target_link_libraries(unhooked PRIVATE sylar::core blocking)
