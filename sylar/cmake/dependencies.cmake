# What the library links. Installed too, so that find_package(sylar) finds the same things.
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(fmt CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sylar_yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(sylar_uriparser REQUIRED IMPORTED_TARGET liburiparser)
if(SYLAR_WITH_URING)
    pkg_check_modules(sylar_uring IMPORTED_TARGET liburing>=2.3)
endif()

# Neither of these has a package file. libbacktrace comes with GCC, in the compiler's own folder.
foreach(sylar_library wslay backtrace)
    find_library(SYLAR_${sylar_library}_LIBRARY ${sylar_library} REQUIRED
                 HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
    if(NOT TARGET sylar::${sylar_library})
        add_library(sylar::${sylar_library} UNKNOWN IMPORTED)
        set_target_properties(sylar::${sylar_library} PROPERTIES
                              IMPORTED_LOCATION ${SYLAR_${sylar_library}_LIBRARY})
    endif()
endforeach()
