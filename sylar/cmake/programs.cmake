# How the project's own programs are built: commands, samples, tests and benchmarks.

# A program may use any of these libraries. Only those that it calls end up linked.
add_library(sylar_extras INTERFACE)
target_link_libraries(sylar_extras INTERFACE OpenSSL::SSL)
target_link_options(sylar_extras INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
target_compile_definitions(sylar_extras INTERFACE ${sylar_definitions})

# Makes TARGET available to programs if it exists; else notes that HEADER cannot be included.
macro(sylar_offer target header)
    if(TARGET ${target})
        target_link_libraries(sylar_extras INTERFACE ${target})
    else()
        list(APPEND sylar_missing_headers ${header})
    endif()
endmacro()

pkg_check_modules(hiredis QUIET IMPORTED_TARGET hiredis)
pkg_check_modules(libpq QUIET IMPORTED_TARGET libpq)
pkg_check_modules(libcurl QUIET IMPORTED_TARGET libcurl)
# hiredis asks for 64-bit offsets, which would rename calls in every program.
if(TARGET PkgConfig::hiredis)
    set_target_properties(PkgConfig::hiredis PROPERTIES INTERFACE_COMPILE_OPTIONS "")
endif()
sylar_offer(PkgConfig::hiredis hiredis/)
sylar_offer(PkgConfig::libpq libpq-fe.h)
sylar_offer(PkgConfig::libcurl curl/)
sylar_offer(PkgConfig::sylar_uring liburing.h)

# sylar_add_program(NAME SOURCE LIBRARY...): builds bin/NAME from one file. Defines no target if
# the file includes a library that is not installed.
function(sylar_add_program name source)
    foreach(header IN LISTS sylar_missing_headers)
        file(STRINGS ${source} uses REGEX "^#include <${header}")
        if(uses)
            message(STATUS "Not building ${name}: <${header}> is not installed")
            return()
        endif()
    endforeach()
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
    target_link_libraries(${name} PRIVATE ${ARGN} sylar_extras)
endfunction()

# sylar_add_programs(OUT PATTERN LIBRARY...): a program named after each matching file.
function(sylar_add_programs out pattern)
    sylar_glob(sources GLOB ${pattern})
    set(targets "")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        sylar_add_program(${name} ${source} ${ARGN})
        if(TARGET ${name})
            list(APPEND targets ${name})
        endif()
    endforeach()
    set(${out} ${targets} PARENT_SCOPE)
endfunction()

# sylar_add_group(NAME TARGET...): one name that builds all the targets.
function(sylar_add_group name)
    add_custom_target(${name})
    if(ARGN)
        add_dependencies(${name} ${ARGN})
    endif()
endfunction()
