# Headers, libraries, the CMake and pkg-config descriptions, and the Debian package.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sylar)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(TARGETS sylar sylar_core sylar_module sylar_host EXPORT sylar)
install(DIRECTORY sylar TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN cmake EXCLUDE)
install(EXPORT sylar NAMESPACE sylar:: FILE sylar-targets.cmake DESTINATION ${package_dir})

set(has_uring OFF)
set(pc_requires "fmt yaml-cpp libssl libcrypto liburiparser")
if(TARGET PkgConfig::sylar_uring)
    set(has_uring ON)
    string(APPEND pc_requires " liburing")
endif()
configure_file(sylar/cmake/sylar-config.cmake.in sylar-config.cmake @ONLY)
write_basic_package_version_file(sylar-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES sylar/cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/sylar-config.cmake
              ${PROJECT_BINARY_DIR}/sylar-config-version.cmake
        DESTINATION ${package_dir})

# Paths in sylar.pc are relative to the file, so that the installed tree can move.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN sylar_public_flags " " pc_cflags)
list(JOIN sylar_sanitize_flags " " pc_link_flags)
get_target_property(hooks_type sylar TYPE)
if(NOT hooks_type STREQUAL INTERFACE_LIBRARY)
    # One word, so that no tool reorders or drops a part of it.
    set(pc_hooks "-Wl,${sylar_keep},\${libdir}/$<TARGET_LINKER_FILE_NAME:sylar>,--pop-state")
    string(APPEND pc_hooks ",--export-dynamic-symbol=sylar_hooks_linked")
endif()
configure_file(sylar/cmake/sylar.pc.in sylar.pc.in @ONLY)
file(GENERATE OUTPUT sylar.pc INPUT ${PROJECT_BINARY_DIR}/sylar.pc.in)
install(FILES ${PROJECT_BINARY_DIR}/sylar.pc DESTINATION ${pkgconfig_dir})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "The sylar project")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    set(development_packages
        libboost-context-dev libfmt-dev libssl-dev liburiparser-dev libwslay-dev libyaml-cpp-dev
        pkg-config)
    if(has_uring)
        list(APPEND development_packages liburing-dev)
    endif()
    list(JOIN development_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
    include(CPack)
endif()
