include(CheckCXXCompilerFlag)

# Flags for all code that runs on fibers. A frame larger than the guard would step over it.
set(sylar_public_flags "")
check_cxx_compiler_flag(-fstack-clash-protection SYLAR_HAS_STACK_CLASH_PROTECTION)
if(SYLAR_HAS_STACK_CLASH_PROTECTION)
    list(APPEND sylar_public_flags -fstack-clash-protection)
endif()
set(sylar_sanitize_flags "")
if(SYLAR_SANITIZE)
    set(sylar_sanitize_flags -fsanitize=${SYLAR_SANITIZE} -fno-sanitize-recover=all)
    # That check needs a pipe, and calls sound objects invalid while descriptors have run out.
    if(SYLAR_SANITIZE MATCHES "undefined")
        list(APPEND sylar_sanitize_flags -fno-sanitize=vptr)
    endif()
endif()
list(APPEND sylar_public_flags ${sylar_sanitize_flags})

# sylar::module is the headers without the code: for a .so whose host program has the library.
add_library(sylar_module INTERFACE)
target_include_directories(sylar_module INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(sylar_module INTERFACE cxx_std_20)
target_compile_options(sylar_module INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${sylar_public_flags}>")
target_link_options(sylar_module INTERFACE ${sylar_sanitize_flags})
target_link_libraries(sylar_module
    INTERFACE Threads::Threads Boost::context fmt::fmt PkgConfig::sylar_yaml)

# The static and the shared library are made of the same objects.
function(sylar_add_library name)
    add_library(${name} ${ARGN})
    sylar_unite_folders(${name})
    set_target_properties(${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL "" INSTALL_RPATH $ORIGIN
        CXX_VISIBILITY_PRESET default
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_compile_definitions(${name} PRIVATE ${sylar_definitions})
    # The prefix would put the builder's own folders into every line that the library logs.
    target_compile_options(${name} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
        $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition -fno-plt>)
    target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

# sylar::core interposes nothing.
sylar_glob(core_sources GLOB_RECURSE *.cc)
set(hook_sources ${core_sources})
list(FILTER core_sources EXCLUDE REGEX "^hook/")
list(FILTER hook_sources INCLUDE REGEX "^hook/")
sylar_add_library(sylar_core ${core_sources})
target_link_libraries(sylar_core
    PUBLIC sylar_module
    PRIVATE OpenSSL::SSL PkgConfig::sylar_uriparser sylar::wslay sylar::backtrace)
if(TARGET PkgConfig::sylar_uring)
    target_link_libraries(sylar_core PRIVATE PkgConfig::sylar_uring)
endif()
# Clang does not search GCC's include folder, where this header lives.
find_file(SYLAR_backtrace_HEADER backtrace.h REQUIRED
          HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} PATH_SUFFIXES include)
target_compile_definitions(sylar_core PRIVATE SYLAR_BACKTRACE_HEADER="${SYLAR_backtrace_HEADER}")

# sylar::sylar adds the hooks. Nothing in a program need refer to them, as the calls may all be in
# another shared library, so the linker is told to keep every one. It exports them by itself,
# because libc has the same names.
set(sylar_keep --push-state,--whole-archive,--no-as-needed)
if(hook_sources AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    sylar_add_library(sylar ${hook_sources})
    # Fortified headers define these functions inline, and LTO would drop or inline ours.
    target_compile_options(sylar PRIVATE -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE -fno-lto)
    set_target_properties(sylar PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    target_link_libraries(sylar PUBLIC sylar_core)
    target_link_options(sylar INTERFACE
        "LINKER:${sylar_keep},$<TARGET_FILE:sylar::sylar>,--pop-state"
        LINKER:--export-dynamic-symbol=sylar_hooks_linked)
else()
    add_library(sylar INTERFACE)
    target_link_libraries(sylar INTERFACE sylar_core)
endif()

# sylar::host is for a program that loads modules: it holds and exports the whole library.
add_library(sylar_host INTERFACE)
target_link_libraries(sylar_host INTERFACE sylar)
target_link_options(sylar_host INTERFACE
    "LINKER:${sylar_keep},$<TARGET_FILE:sylar::core>,--pop-state" LINKER:--export-dynamic)

add_library(sylar::sylar ALIAS sylar)
foreach(name core module host)
    add_library(sylar::${name} ALIAS sylar_${name})
    set_target_properties(sylar_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()

set(sylar_keep ${sylar_keep} PARENT_SCOPE)
set(sylar_public_flags ${sylar_public_flags} PARENT_SCOPE)
set(sylar_sanitize_flags ${sylar_sanitize_flags} PARENT_SCOPE)
