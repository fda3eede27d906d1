# What a file's name and folder mean to the build.
include(CheckIncludeFileCXX)
check_include_file_cxx(sys/event.h SYLAR_HAS_KQUEUE)

set(sylar_definitions SYLAR_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set(sylar_foreign_sources "_portable\\.cc$")
else()
    set(sylar_foreign_sources "_linux\\.cc$")
endif()
if(TARGET PkgConfig::sylar_uring)
    list(APPEND sylar_definitions SYLAR_HAS_URING=1)
else()
    string(APPEND sylar_foreign_sources "|(^|/)uring_[^/]*$")
endif()
if(SYLAR_HAS_KQUEUE)
    list(APPEND sylar_definitions SYLAR_HAS_KQUEUE=1)
else()
    string(APPEND sylar_foreign_sources "|(^|/)kqueue_[^/]*$")
endif()

# sylar_glob(OUT GLOB|GLOB_RECURSE PATTERN...): the matching files that this system can compile,
# relative to the current folder.
function(sylar_glob out mode)
    file(${mode} files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${ARGN})
    list(FILTER files EXCLUDE REGEX "${sylar_foreign_sources}")
    set(${out} ${files} PARENT_SCOPE)
endfunction()

# Under CMAKE_UNITY_BUILD, compiles each folder of TARGET as one translation unit.
function(sylar_unite_folders target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        string(MAKE_C_IDENTIFIER "_${folder}" group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${target}${group})
    endforeach()
endfunction()
